/** Comparing and searching stretches of text. */

/** @import {Extent, Span} from "./types.js" */

/** @type {(first: Extent, second: Extent) => boolean} */
export const overlap = (first, second) => first.start < second.end && second.start < first.end;

/** @type {(span: Extent) => Extent} */
export const extentOf = ({ start, end }) => ({ start, end });

/** @type {(outer: Extent, inner: Extent) => boolean} */
export const contains = (outer, inner) => outer.start <= inner.start && inner.end <= outer.end;

/** @type {(first: Extent, second: Extent) => boolean} */
export const sameExtent = (first, second) => first.start === second.start && first.end === second.end;

/** @type {(first: Extent, second: Extent) => Extent} */
export const union = (first, second) => ({
  start: Math.min(first.start, second.start),
  end: Math.max(first.end, second.end),
});

/** @type {(first: Extent, second: Extent) => number} */
export const outerFirst = (first, second) => first.start - second.start || second.end - first.end;

/** @type {(first: Extent, second: Extent) => number} */
export const shortestFirst = (first, second) => first.end - first.start - (second.end - second.start);

/** @type {(span: Span) => string} */
export const identity = ({ start, end, label }) => `${start}:${end}:${label}`;

/**
 * How many leading items pass a test that, once failed, fails for all the rest.
 * @template Item
 * @param {Item[]} items
 * @param {(item: Item, index: number) => boolean} passes
 */
export function countLeading(items, passes) {
  let low = 0;
  let high = items.length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (passes(items[middle], middle)) low = middle + 1;
    else high = middle;
  }
  return low;
}

/**
 * A function that finds the spans that overlap an extent, without going through them all.
 * @template {Extent} Item
 * @param {Item[]} spans
 * @returns {(extent: Extent) => Item[]}
 */
export function byPlace(spans) {
  const sorted = [...spans].sort(outerFirst);
  const furthestEnds = [0];
  for (const [index, { end }] of sorted.entries()) furthestEnds.push(Math.max(furthestEnds[index], end));
  return (extent) => {
    const first = countLeading(sorted, (_, index) => furthestEnds[index + 1] <= extent.start);
    const beyond = countLeading(sorted, ({ start }) => start < extent.end);
    return sorted.slice(first, beyond).filter((span) => overlap(span, extent));
  };
}
