// Sends the upload form with a progress bar, which a plain form post doesn't have.

const form = /** @type {HTMLFormElement} */ (document.getElementById("upload"));
const pickers = [...form.querySelectorAll("input")].filter((input) => input.type === "file");
const button = /** @type {HTMLButtonElement} */ (form.querySelector("button"));
const bar = /** @type {HTMLProgressElement} */ (form.querySelector("progress"));

form.addEventListener("change", () => {
  const most = Number(form.dataset.mostBytes);
  const mostFiles = Number(form.dataset.mostFiles);
  const files = pickers.flatMap((picker) => [...(picker.files ?? [])]);
  const size = files.reduce((sum, file) => sum + file.size, 0);
  const tooLarge = `Upload less than ${most / 2 ** 30} GB at a time, or use spanloop import.`;
  const tooMany = `Upload at most ${mostFiles.toLocaleString("en")} files at a time, or zip them first.`;
  pickers[0].required = !files.length;
  pickers[0].setCustomValidity(size >= most ? tooLarge : files.length > mostFiles ? tooMany : "");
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

export {};
