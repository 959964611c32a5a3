// The keys of the page on which a reviewer settles a document. Without them it is an ordinary form.

const differences = [...document.querySelectorAll(".difference")];

/** @param {number} position */
const answersAt = (position) => [...(differences[position]?.querySelectorAll("input") ?? [])];

/** @param {number} position */
function goTo(position) {
  const answers = answersAt(position);
  (answers.find((answer) => answer.checked) ?? answers[0])?.focus({ preventScroll: true });
  differences[position]?.scrollIntoView({ block: "nearest" });
}

/**
 * @param {string} key
 * @returns {boolean} whether it is one of this page's
 */
function obey(key) {
  const focused = differences.findIndex((difference) => difference.contains(document.activeElement));
  const unanswered = differences.findIndex((difference) => !difference.querySelector(":checked"));
  const current = focused < 0 ? Math.max(unanswered, 0) : focused;
  const chosen = /^[1-9]$/.test(key) && answersAt(current)[Number(key) - 1];
  const control = /^\w+$/.test(key) && document.querySelector(`[data-keys~="${key}"]`);
  if (chosen) {
    chosen.checked = true;
    goTo(Math.min(current + 1, differences.length - 1));
  } else if (differences.length > 0 && (key === "arrowup" || key === "arrowdown")) {
    goTo(current + (key === "arrowup" ? -1 : 1));
  } else if (key === "t") document.querySelector("#settle details")?.toggleAttribute("open");
  else if (control instanceof HTMLElement) control.click();
  else return false;
  return true;
}

document.addEventListener("keydown", (event) => {
  const onControl = event.target instanceof Element && event.target.matches("a, button, summary");
  if (event.ctrlKey || event.metaKey || event.altKey || (event.key === "Enter" && onControl)) return;
  // A key that is held down must not go on to settle the next document unseen.
  const held = event.repeat && !event.key.startsWith("Arrow") && event.key !== "Tab";
  // Some layouts need Shift for a digit, so the key's place counts too.
  const key = /^Digit\d$/.test(event.code) ? event.code.slice(-1) : event.key.toLowerCase();
  if (held || obey(key)) event.preventDefault();
});

goTo(0);
