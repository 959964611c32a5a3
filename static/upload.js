// Sends the upload form with a progress bar, which a plain form post doesn't have.

const form = /** @type {HTMLFormElement} */ (document.getElementById("upload"));
const picker = /** @type {HTMLInputElement} */ (form.elements.namedItem("files"));
const button = /** @type {HTMLButtonElement} */ (form.querySelector("button"));
const bar = /** @type {HTMLProgressElement} */ (form.querySelector("progress"));

picker.addEventListener("change", () => {
  const most = Number(form.dataset.mostBytes);
  const size = [...(picker.files ?? [])].reduce((sum, file) => sum + file.size, 0);
  picker.setCustomValidity(
    size < most ? "" : `Upload less than ${most / 2 ** 30} GB at a time, or use spanloop import.`,
  );
});

/** @param {string} message */
function showFailure(message) {
  const notice = form.querySelector(".notice") ?? form.appendChild(document.createElement("p"));
  notice.className = "notice error";
  notice.setAttribute("role", "alert");
  notice.textContent = message;
  button.disabled = false;
  bar.hidden = true;
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  const request = new XMLHttpRequest();
  request.open("POST", location.pathname);
  request.responseType = "document";
  request.upload.addEventListener("progress", ({ loaded, total }) => {
    bar.value = loaded / total;
  });
  request.addEventListener("error", () => showFailure("The server can't be reached. Try again."));
  request.addEventListener("load", () => {
    const refusal = request.responseXML?.querySelector("[role=alert]")?.textContent;
    if (refusal || request.status >= 400) showFailure(refusal ?? `The server answered ${request.status}.`);
    else location.assign(request.responseURL);
  });
  request.send(new FormData(form));
  button.disabled = true;
  bar.hidden = false;
});
