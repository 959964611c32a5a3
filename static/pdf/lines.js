/** From the words of a span to the rectangles that cover it on a page. */

import { countLeading } from "../annotate/extents.js";

/**
 * @import {Extent} from "../annotate/types.js"
 * @import {Word} from "./source.js"
 */

const COLUMN_GAP = 0.05;

/** @type {(first: number[], second: number[]) => boolean} */
function sideBySide([left, top, right, bottom], [nextLeft, nextTop, nextRight, nextBottom]) {
  const shared = Math.min(bottom, nextBottom) - Math.max(top, nextTop);
  const gap = Math.max(nextLeft - right, left - nextRight);
  return shared > Math.min(bottom - top, nextBottom - nextTop) / 2 && gap < COLUMN_GAP;
}

/**
 * One rectangle for each line, and another after a gap as wide as that between columns.
 * @param {Word[]} words In the order of the text.
 * @param {Extent} extent
 */
export function rectangles(words, { start, end }) {
  /** @type {number[][]} */
  const found = [];
  const first = countLeading(words, (word) => word.end <= start);
  for (let index = first; index < words.length && words[index].start < end; index++) {
    const { box } = words[index];
    const last = found.at(-1);
    if (last && sideBySide(last, box)) {
      found[found.length - 1] = box.map((edge, side) => (side < 2 ? Math.min : Math.max)(edge, last[side]));
    } else found.push(box);
  }
  return found;
}
