/** Moving the focus and its edges with the keyboard. Left and right are as seen, in either direction of text. */

import { overlap } from "./extents.js";

/**
 * @import {Editor} from "./editor.js"
 * @import {Workbench} from "./workbench.js"
 * @typedef {(editor: Editor, bench: Workbench) => void} Move
 */

/** @type {Move} */
const toFirstWordInView = (editor, bench) =>
  editor.select(editor.words.touching(bench.sheet.inView())[0] ?? null);

/** @type {(rightwards: number) => Move} */
export const byWord = (rightwards) => (editor, bench) => {
  const from = bench.focusInView;
  if (!from) return toFirstWordInView(editor, bench);
  const onwards = rightwards > 0 !== bench.sheet.isRightToLeft(from);
  editor.select(editor.words.touching(from, 1).at(onwards ? -1 : 0) ?? from);
};

/** @type {(direction: number) => Move} */
export const byLine = (direction) => (editor, bench) => {
  const from = bench.focusInView;
  if (!from) return toFirstWordInView(editor, bench);
  editor.select(bench.sheet.wordOnNextLine(from, direction) ?? from);
};

/** @type {(direction: number) => Move} */
export const bySpan = (direction) => (editor, bench) => {
  const { marks, focusedMark } = editor;
  const from = bench.focusInView;
  const position =
    from && focusedMark
      ? marks.indexOf(focusedMark) + direction
      : marks.findIndex((mark) => mark.end > (from ?? bench.sheet.inView()).start);
  // From between spans, the one found is the next; going back wants the one before it, unless we are in it.
  const between = from && !focusedMark && !(position >= 0 && overlap(marks[position], from));
  const wanted = between ? Math.max(0, position) + Math.min(0, direction) : position;
  editor.select(marks.at(wanted % marks.length) ?? editor.focus);
};

/**
 * Never further than the window, so that no text scrolls past unread.
 * @type {Move}
 */
export function toNextSuggestionInView(editor, bench) {
  const from = bench.focusInView;
  if (!from) return;
  const area = bench.sheet.inView();
  const open = editor.marks.filter((mark) => !mark.confirmed && overlap(mark, area));
  if (open.length === 0) return;
  editor.focus = open.find((mark) => mark.start >= from.start) ?? open[0];
  editor.focusChosen = false;
}

/** @type {Move} */
export function toNextDoubt(editor, bench) {
  const { doubts, focusedMark } = editor;
  if (doubts.length === 0) return bench.say("No suggestion is left to check.");
  // The screen's own choice of focus may have passed over less certain ones that were out of view.
  const inTurn = focusedMark && bench.focusInView && (editor.focusChosen || focusedMark === doubts[0]);
  const position = inTurn ? doubts.indexOf(focusedMark) : -1;
  editor.select(doubts[(position + 1) % doubts.length]);
  bench.revealFocus();
}

/** @type {(side: "left" | "right" | "end", rightwards: number, byCharacter: boolean) => Move} */
export const edge = (side, rightwards, byCharacter) => (editor, bench) => {
  if (!editor.focus) return toFirstWordInView(editor, bench);
  const mirrored = bench.sheet.isRightToLeft(editor.focus);
  const which = side === (mirrored ? "right" : "left") ? "start" : "end";
  const extent = editor.words.moveEdge(editor.focus, which, mirrored ? -rightwards : rightwards, byCharacter);
  if (extent) editor.reshapeFocus(extent);
};
