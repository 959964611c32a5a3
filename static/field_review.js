// Field review: one document at a time, least certain first, and one key for each of its fields.

import { byId } from "./annotate/dom.js";
import { union } from "./annotate/extents.js";
import { keyName } from "./annotate/keys.js";
import { converters } from "./annotate/offsets.js";
import { counted } from "./annotate/wording.js";
import { DocumentPane } from "./pdf/pane.js";
import { Question } from "./pdf/question.js";
import { ask, storedSource } from "./pdf/source.js";

/**
 * @import {Extent} from "./annotate/types.js"
 * @import {Asked} from "./pdf/question.js"
 * @typedef {{document: number, id: string, text: string, meta: Record<string, unknown>, held_out: boolean, pages: number, fields: Asked[], waiting: number}} Task
 */

const MOST_SKIPPED = 1000;
const { api = "", labels: labelList = "[]" } = byId("review").dataset;
const labels = JSON.parse(labelList);
const pane = new DocumentPane(pickWord);

/** @type {Task | null} */
let task = null;
/** @type {Question[]} */
let questions = [];
let current = 0;
/** @type {number[]} */
const visited = [];
/** @type {number[]} */
const skipped = [];
/** @type {Extent | null} The words that were clicked on the page. */
let picked = null;
let keysDone = Promise.resolve();
/** From T until the box has the keyboard, letters are meant for it and must not act as commands. */
let aboutToType = false;

/** @type {(path: string, body: object) => Promise<Response>} */
const post = (path, body) => ask(`${api}${path}`, { method: "POST", body: JSON.stringify(body) });

/**
 * Keys wait their turn behind a save. Those typed ahead are dropped if it fails or brings another document,
 * since they were not meant for what is then on the screen.
 * @param {() => unknown} action
 */
function inTurn(action) {
  const meantFor = task;
  const failedBefore = byId("failure").dataset.count;
  keysDone = keysDone.then(async () => {
    const failure = byId("failure");
    if (task !== meantFor || failure.dataset.count !== failedBefore) return;
    try {
      await action();
      failure.hidden = true;
    } catch (error) {
      failure.textContent = error instanceof Error ? error.message : String(error);
      failure.hidden = false;
      failure.dataset.count = String(Number(failure.dataset.count ?? 0) + 1);
    }
  });
}

/** @param {Response} response */
async function take(response) {
  task = response.status === 204 ? null : await response.json();
  byId("finished").hidden = Boolean(task);
  byId("review").hidden = !task;
  byId("waiting").textContent = task
    ? `${counted(task.waiting, "document")} waiting, least certain first`
    : "";
  if (!task) return;
  byId("blind").hidden = !task.held_out;
  const { toUnits } = converters(task.text);
  questions = task.fields.map(
    (asked) => new Question({ ...asked, candidates: toUnits(asked.candidates) }, labels.indexOf(asked.name)),
  );
  current = Math.max(
    questions.findIndex(({ asked }) => !asked.known),
    0,
  );
  pane.paint([], null);
  pane.show(String(task.meta.file ?? task.id), task.text, task.pages ? storedSource(api, task) : null);
  render();
}

async function next() {
  const left = task;
  await take(await post("/field-review/next", { exclude: skipped.slice(-MOST_SKIPPED) }));
  if (left) visited.push(left.document);
}

async function back() {
  if (!visited.length) return;
  await take(await ask(`${api}/documents/${visited.at(-1)}/fields`));
  visited.pop();
}

function render() {
  picked = null;
  byId("questions").replaceChildren(...questions.map((each, index) => each.render(index, index === current)));
  byId("questions").focus({ preventScroll: true });
  document.querySelector(".question.current")?.scrollIntoView({ block: "nearest" });
  const highlights = questions.flatMap(({ asked, hue, chosen }, index) =>
    asked.candidates
      .filter(({ text, value }) => text && (index === current || chosen.includes(value)))
      .map(({ start, end, value }) => ({
        start,
        end,
        hue,
        label: asked.name,
        confirmed: chosen.includes(value),
      })),
  );
  const looking = questions[current].asked.candidates[questions[current].looking];
  pane.paint(highlights, looking?.text ? looking : null);
}

/**
 * The screen changes only once the values are saved, so after a failure Enter still confirms what it shows.
 * @param {[Question, string[]][]} answers
 */
async function confirm(answers) {
  if (!task || !answers.length) return;
  const values = Object.fromEntries(
    answers.map(([{ asked }, chosen]) => [asked.name, chosen.length ? chosen : null]),
  );
  const { known } = await (await post(`/documents/${task.document}/fields`, { values })).json();
  for (const [question] of answers) question.settle(known[question.asked.name]);
  const saved = answers.map(([{ asked, chosen }]) => `${asked.name}: ${chosen.join("; ") || "not present"}`);
  byId("message").textContent = `Saved ${saved.join(", ")}.`;
  const open = [...questions.slice(current + 1), ...questions].find(({ asked }) => !asked.known);
  goTo(open ? questions.indexOf(open) : current);
  if (!open) await next();
}

/** @param {Question[]} marked */
function confirmAsMarked(marked) {
  return confirm(marked.filter((each) => !each.isBlank).map((each) => [each, each.chosen]));
}

/** @param {string | undefined} value */
function choose(value) {
  const question = questions[current];
  if (value === undefined || !question.asked.many) return confirm([[question, value ? [value] : []]]);
  question.choose(value);
  return render();
}

/** @param {number} index */
function goTo(index) {
  current = (index + questions.length) % questions.length;
  render();
}

/** @param {number} step */
function look(step) {
  questions[current].look(step);
  render();
}

/** @param {string} text */
function type(text) {
  const input = byId("typed", HTMLInputElement);
  if (text) input.value = text.replace(/\s+/g, " ").trim();
  input.focus({ preventScroll: true });
}

/**
 * @param {Extent} word
 * @param {MouseEvent} event
 */
function pickWord(word, event) {
  picked = event.shiftKey && picked ? union(picked, word) : word;
  type(task?.text.slice(picked.start, picked.end) ?? "");
  byId("message").textContent = "Hold Shift and click another word to take all between them.";
}

/** @type {Record<string, () => unknown>} */
const COMMANDS = {
  Enter: () => confirmAsMarked([questions[current]]),
  a: () => confirmAsMarked(questions.filter((each) => !each.asked.known)),
  s: () => skipped.push(Number(task?.document)) && next(),
  b: back,
  t: () => type(String(getSelection())),
  0: () => choose(undefined),
  ArrowUp: () => look(-1),
  ArrowDown: () => look(1),
  ArrowLeft: () => goTo(current - 1),
  ArrowRight: () => goTo(current + 1),
};

/** @param {string} key */
function press(key) {
  if (aboutToType || (!task && key !== "b")) return false;
  const isNumber = /^[1-9]\d*$/.test(key);
  if (isNumber) {
    inTurn(() => {
      const candidate = questions[current].asked.candidates[Number(key) - 1];
      return candidate && choose(candidate.value);
    });
  } else if (Object.hasOwn(COMMANDS, key)) inTurn(COMMANDS[key]);
  if (key === "t") {
    aboutToType = true;
    keysDone.then(() => {
      aboutToType = false;
    });
  }
  return isNumber || Object.hasOwn(COMMANDS, key);
}

document.addEventListener("keydown", (event) => {
  const target = /** @type {HTMLElement} */ (event.target);
  const key = keyName(event);
  if (target.id === "typed") {
    if (key === "Escape") byId("questions").focus();
    return;
  }
  const isItsOwn =
    key === "Enter"
      ? target.closest("a, button")
      : key.startsWith("Arrow") && target.closest(".leaves, .whole-text");
  if (isItsOwn || event.ctrlKey || event.metaKey || event.altKey) return;
  // A key that is held down would confirm documents that nobody has seen.
  if ((event.repeat && !key.startsWith("Arrow")) || press(key)) event.preventDefault();
});
document.addEventListener("click", ({ target }) => {
  const { key, field } = (target instanceof Element && target.closest("button")?.dataset) || {};
  if (key) press(key);
  else if (field) inTurn(() => goTo(Number(field)));
});
byId("questions").addEventListener("submit", (event) => {
  event.preventDefault();
  const typed = byId("typed", HTMLInputElement).value.trim();
  if (typed) inTurn(() => choose(typed));
});

inTurn(next);
