/** Everything that a key or a button can do, by name. */

import { VALUE_KEYS } from "./attributes.js";
import { byId } from "./dom.js";
import { GHOST_KEYS } from "./ghosts.js";
import { byLine, bySpan, byWord, edge, toNextDoubt, toNextSuggestionInView } from "./moves.js";
import { useValue } from "./values.js";
import { counted, quoted } from "./wording.js";

/**
 * @import {Jump} from "./jump.js"
 * @import {LabelChooser} from "./labels.js"
 * @import {Move} from "./moves.js"
 * @import {Queue} from "./queue.js"
 * @import {Workbench} from "./workbench.js"
 * @typedef {{name?: string, keys: string[], run: () => unknown, repeats?: boolean}} Command
 *   Buttons give its `name` in `data-command`. Only one that `repeats` runs again while its key is held.
 */

const NOTHING_SELECTED = "Select a span or some words first.";

/** @type {Move} */
function remove(editor, bench) {
  const mark = editor.focusedMark ?? (editor.focus && editor.markAround(editor.focus));
  if (!mark) return bench.say("Select a span first.");
  editor.remove(mark);
  if (!mark.confirmed) toNextSuggestionInView(editor, bench);
  bench.say(`Removed ${quoted(editor.words.phrase(mark))}.`);
}

/** @type {Move} */
function confirm(editor, bench) {
  const { focus, focusedMark } = editor;
  if (!focus) return bench.say(NOTHING_SELECTED);
  editor.label(focus, focusedMark?.label ?? bench.label);
  if (focusedMark) toNextSuggestionInView(editor, bench);
}

/** @type {Move} */
function labelEverywhere(editor, bench) {
  if (!editor.focus) return bench.say(NOTHING_SELECTED);
  const label = editor.focusedMark?.label ?? bench.label;
  const { labelled, inside } = editor.labelEverywhere(editor.focus, label);
  const exception = inside > 0 ? ` Left out ${inside} inside longer spans.` : "";
  bench.say(`Labelled ${counted(labelled, "occurrence")} as ${label}.${exception}`);
}

/** @type {(key: string) => Move} */
const takeGhost = (key) => (editor, bench) => {
  const ghost = bench.ghosts.find((shown) => shown.key === key);
  if (ghost) editor.take(ghost);
};

/** @type {(position: number) => Move} */
const useLabel = (position) => (_editor, bench) => {
  const label = bench.allLabels[position];
  if (bench.labels.includes(label)) bench.useLabel(label);
};

/**
 * @param {{bench: Workbench, queue: Queue, jump: Jump, labels: LabelChooser, askToFlag: () => void}} screen
 * @returns {Command[]}
 */
export function listCommands({ bench, queue, jump, labels, askToFlag }) {
  /** @type {(keys: string[], move: Move, name?: string) => Command} */
  const once = (keys, move, name) => ({ name, keys, run: () => bench.act((editor) => move(editor, bench)) });
  /** @type {typeof once} */
  const repeating = (keys, move, name) => ({ ...once(keys, move, name), repeats: true });
  /** @type {(key: string, side: "left" | "right", rightwards: number) => Command[]} */
  const edgeKeys = (key, side, rightwards) => [
    repeating([key], edge(side, rightwards, false)),
    repeating([`Shift+${key}`], edge(side, rightwards, true)),
  ];
  return [
    { name: "accept", keys: ["Enter"], run: () => queue.submit("done") },
    { name: "skip", keys: ["s"], run: () => queue.submit("skipped") },
    { name: "flag", keys: ["c"], run: askToFlag },
    { name: "back", keys: ["b"], run: () => queue.step(-1) },
    { name: "forward", keys: ["n"], run: () => queue.step(1) },
    { name: "help", keys: ["?"], run: () => byId("help", HTMLDialogElement).showModal() },
    { name: "find-label", keys: ["r", "/"], run: () => labels.open() },
    { keys: ["f"], run: () => jump.start(false) },
    { keys: ["t"], run: () => jump.start(true) },
    once(["Delete", "Backspace", "x"], remove, "remove"),
    once([" "], confirm, "confirm"),
    once(["a"], labelEverywhere, "everywhere"),
    once(["u"], toNextDoubt),
    once(["Escape"], (editor) => editor.select(null)),
    repeating(["z", "Control+z"], (editor) => editor.undo(), "undo"),
    repeating(["y", "Shift+z", "Control+y", "Control+Shift+z"], (editor) => editor.redo(), "redo"),
    repeating(["Tab"], bySpan(1)),
    repeating(["Shift+Tab"], bySpan(-1)),
    repeating(["ArrowLeft"], byWord(-1)),
    repeating(["ArrowRight"], byWord(1)),
    repeating(["ArrowUp"], byLine(-1)),
    repeating(["ArrowDown"], byLine(1)),
    repeating(["Shift+ArrowLeft"], edge("end", -1, false)),
    repeating(["Shift+ArrowRight"], edge("end", 1, false)),
    ...edgeKeys("h", "left", -1),
    ...edgeKeys("j", "left", 1),
    ...edgeKeys("k", "right", -1),
    ...edgeKeys("l", "right", 1),
    ...VALUE_KEYS.map((key) => once([key], useValue(key))),
    ...GHOST_KEYS.map((key) => once([key], takeGhost(key))),
    ...[..."1234567890"].map((digit, position) => once([digit], useLabel(position))),
  ];
}
