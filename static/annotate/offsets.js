/** The only crossing between the server's code points and JavaScript's UTF-16 units. */

import { countLeading } from "./extents.js";

/** @import {Extent, Review, View} from "./types.js" */

/**
 * Converters for the spans of one text.
 * @param {string} text
 */
export function converters(text) {
  const pairs = Array.from(text.matchAll(/[\u{10000}-\u{10ffff}]/gu), (match) => match.index);
  /** @param {(offset: number) => number} convert */
  const onSpans =
    (convert) =>
    /** @type {<Item extends Extent>(spans: Item[]) => Item[]} */
    (spans) =>
      spans.map((span) => ({ ...span, start: convert(span.start), end: convert(span.end) }));
  return {
    toUnits: onSpans((point) => point + countLeading(pairs, (unit, earlier) => unit - earlier < point)),
    toPoints: onSpans((unit) => unit - countLeading(pairs, (pair) => pair < unit)),
  };
}

/** @type {(view: View) => View} */
export function viewFromServer(view) {
  const { toUnits } = converters(view.text);
  return {
    ...view,
    suggestions: toUnits(view.suggestions),
    alternatives: toUnits(view.alternatives),
    spans: view.spans && toUnits(view.spans),
    context: toUnits(view.context),
    rejected: toUnits(view.rejected),
  };
}

/** @type {(review: Review, text: string) => Review} */
export function reviewForServer(review, text) {
  const { toPoints } = converters(text);
  return { ...review, spans: toPoints(review.spans), rejected: toPoints(review.rejected) };
}

/** @type {(review: Review, text: string) => Review["spans"]} */
export const spansOfSentReview = (review, text) => converters(text).toUnits(review.spans);
