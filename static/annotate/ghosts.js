/** Choosing the few alternatives to show, and the key for each. */

import { identity, overlap, sameExtent } from "./extents.js";

/** @import {Extent, Ghost, Suggestion} from "./types.js" */

export const GHOST_KEYS = ["q", "w", "e"];
// Less likely ones cost more to read than they save. The focus is being read anyway.
const LEAST_CONFIDENCE = 0.1;
const LEAST_CONFIDENCE_AT_FOCUS = 0.05;

/**
 * The best rival of the focus, then the likeliest, with one label for any stretch of words. One that was
 * already shown keeps its key. A reviewer must see every disputed span, even if no key is left for it.
 * @param {Suggestion[]} alternatives likeliest first
 * @param {Extent | null} focus
 * @param {Ghost[]} shown
 * @returns {Ghost[]}
 */
export function chooseGhosts(alternatives, focus, shown) {
  /** @param {number} least */
  const atLeast = (least) => alternatives.filter((other) => (other.confidence ?? 1) >= least);
  const rivals = atLeast(LEAST_CONFIDENCE_AT_FOCUS).filter((other) => focus && overlap(other, focus));
  const chosen = [...rivals.slice(0, 1), ...atLeast(LEAST_CONFIDENCE)]
    .filter((other, index, all) => all.findIndex((first) => sameExtent(first, other)) === index)
    .slice(0, GHOST_KEYS.length);
  const keys = chosen.map((other) => shown.find((ghost) => identity(ghost) === identity(other))?.key);
  const free = GHOST_KEYS.filter((key) => !keys.includes(key));
  const disputed = alternatives.filter((other) => other.source === "review" && !chosen.includes(other));
  return [...chosen, ...disputed].map((other, index) => ({
    ...other,
    key: keys[index] || (free.shift() ?? ""),
  }));
}
