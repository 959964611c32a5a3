// The source editor: it previews a rule at each pause in typing, and saves without leaving the form on an error.

const PAUSE_MILLISECONDS = 400;
const POLL_MILLISECONDS = 150;

const form = /** @type {HTMLFormElement} */ (document.getElementById("editor"));
const preview = /** @type {HTMLElement} */ (document.getElementById("preview"));
const refusal = /** @type {HTMLElement} */ (document.getElementById("refusal"));
const token = document.querySelector('meta[name="csrf-token"]')?.getAttribute("content") ?? "";

let round = 0;
let lastJob = 0;
let pause = 0;
let saving = false;

/**
 * @param {string | URL} url
 * @returns {Promise<{next?: string, job?: number, problem?: string}>}
 */
async function send(url) {
  const body = new FormData(form);
  // The server takes only short form fields, but long files.
  const lines = body.get("lines");
  const chosen = body.get("file");
  if (lines && !(chosen instanceof File && chosen.name)) {
    body.set("file", new Blob([lines]), "the list");
    body.delete("lines");
  }
  try {
    const response = await fetch(url, { method: "POST", body, headers: { "X-CSRF-Token": token } });
    if (response.status === 413) return { problem: "This is too large to send. Split it in two sources." };
    return await response.json();
  } catch {
    return { problem: "The server did not take this. Check that you are still signed in, and try again." };
  }
}

/** @param {string} problem */
function explain(problem) {
  const note = Object.assign(document.createElement("p"), { className: "notice", textContent: problem });
  preview.replaceChildren(note);
}

async function showPreview() {
  const own = ++round;
  const url = new URL(form.dataset.preview ?? "", location.href);
  url.searchParams.set("after", String(lastJob));
  const { next, job, problem } = await send(url);
  lastJob = job ?? lastJob;
  if (problem && own === round) explain(problem);
  for (let polls = 0; next && own === round; polls++) {
    await new Promise((resolve) => setTimeout(resolve, POLL_MILLISECONDS));
    const response = await fetch(next).catch(() => null);
    const html = await response?.text();
    if (own !== round) return;
    if (!response?.ok || response.redirected) return explain("The preview was lost. Ask for it again.");
    // The old matches stay for a moment, so that a quick preview does not flicker.
    if (response.status === 200 || polls > 3) preview.innerHTML = html ?? "";
    if (response.status === 200) return;
  }
}

document.getElementById("try")?.addEventListener("click", () => form.reportValidity() && showPreview());

if ("asYouType" in form.dataset) {
  form.addEventListener("input", () => {
    clearTimeout(pause);
    if (form.checkValidity()) pause = setTimeout(showPreview, PAUSE_MILLISECONDS);
  });
  if (new URLSearchParams(location.search).has("source")) showPreview();
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  if (saving) return;
  saving = true;
  const { next, problem } = await send(form.action);
  if (next) return location.assign(next);
  saving = false;
  refusal.textContent = problem ?? "";
  refusal.hidden = false;
});
