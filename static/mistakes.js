// One key fixes or dismisses a likely mistake, and moves on to the next.

/** @typedef {"fix" | "dismiss" | "undo"} Action */

/** @type {Record<Action, string>} */
const STATE_AFTER = { fix: "fixed", dismiss: "dismissed", undo: "open" };
/** @type {Record<string, string>} */
const SAID = { fixed: "Fixed", dismissed: "Dismissed", open: "" };

/** @type {HTMLElement[]} Oldest first, for undoing. */
const decided = [];
/** Requests go one at a time, so that an undo can't overtake what it undoes. */
let sending = Promise.resolve();
let unsent = 0;

function cards() {
  return [...document.querySelectorAll("[data-finding]")].filter((card) => card instanceof HTMLElement);
}

function current() {
  return cards().find((card) => card.contains(document.activeElement));
}

/**
 * @param {HTMLElement} card
 * @param {string} state
 */
function show(card, state, words = SAID[state]) {
  card.dataset.state = state;
  const status = card.querySelector("[role=status]");
  if (status) status.textContent = words ?? "";
}

/**
 * @param {HTMLElement} card
 * @param {Action} action
 */
async function send(card, action) {
  const token = document.querySelector("meta[name=csrf-token]")?.getAttribute("content") ?? "";
  const response = await fetch(
    `${document.getElementById("mistakes")?.dataset.api}/${card.dataset.finding}`,
    {
      method: "POST",
      headers: { "X-CSRF-Token": token, "Content-Type": "application/json" },
      body: JSON.stringify({ action }),
    },
  );
  if (!response.ok) throw new Error((await response.json()).error.message);
}

/**
 * @param {HTMLElement} card
 * @param {Action} action
 */
function decide(card, action) {
  const before = card.dataset.state ?? "open";
  if ((before === "open") === (action === "undo")) return;
  show(card, STATE_AFTER[action]);
  unsent += 1;
  sending = sending
    .then(() => send(card, action))
    .catch((error) => {
      show(card, before, `Not saved. ${error.message}`);
      card.focus();
    })
    .finally(() => {
      unsent -= 1;
    });
  if (action === "undo") return card.focus();
  decided.push(card);
  const all = cards();
  const later = [...all.slice(all.indexOf(card)), ...all];
  (later.find((each) => each.dataset.state === "open") ?? document.getElementById("more") ?? card).focus();
}

/** @param {number} step */
function move(step) {
  const all = cards();
  const card = current();
  all[card ? all.indexOf(card) + step : 0]?.focus();
}

function undo() {
  const card = [...decided, current()].findLast((each) => each && each.dataset.state !== "open");
  if (card) decide(card, "undo");
}

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target instanceof HTMLSelectElement) return;
  const card = current();
  const key = event.key.toLowerCase();
  if (key === "j" || (card && key === "arrowdown")) move(1);
  else if (key === "k" || (card && key === "arrowup")) move(-1);
  else if (event.repeat)
    return; // a key that is held down must not decide the whole list
  else if (key === "u") undo();
  else if (card && key === "f") decide(card, "fix");
  else if (card && key === "d") decide(card, "dismiss");
  else if (card && key === "o") /** @type {HTMLElement} */ (card.querySelector("[data-open]")).click();
  else return;
  event.preventDefault();
});

document.addEventListener("click", (event) => {
  if (!(event.target instanceof HTMLButtonElement) || !event.target.dataset.action) return;
  const card = event.target.closest("[data-finding]");
  if (card instanceof HTMLElement) decide(card, /** @type {Action} */ (event.target.dataset.action));
});

addEventListener("beforeunload", (event) => {
  if (unsent) event.preventDefault();
});

cards()[0]?.focus({ preventScroll: true });
