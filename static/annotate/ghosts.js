/** Choosing the few alternatives to show, and the key for each. */

import { identity, overlap } from "./extents.js";

/** @import {Extent, Ghost, Suggestion} from "./types.js" */

export const GHOST_KEYS = ["q", "w", "e"];
// Less likely ones cost more to read than they save, unless they concern the focus.
const LEAST_CONFIDENCE = 0.05;

/**
 * The best rival of the focus, then the likeliest. One that was already shown keeps its key.
 * @param {Suggestion[]} alternatives likeliest first
 * @param {Extent | null} focus
 * @param {Ghost[]} shown
 * @returns {Ghost[]}
 */
export function chooseGhosts(alternatives, focus, shown) {
  const rival = alternatives.find((other) => focus && overlap(other, focus));
  const likely = alternatives.filter(
    (other) => other !== rival && (other.confidence ?? 1) >= LEAST_CONFIDENCE,
  );
  const chosen = (rival ? [rival, ...likely] : likely).slice(0, GHOST_KEYS.length);
  const keys = chosen.map((other) => shown.find((ghost) => identity(ghost) === identity(other))?.key);
  const free = GHOST_KEYS.filter((key) => !keys.includes(key));
  return chosen.map((other, index) => ({ ...other, key: keys[index] ?? String(free.shift()) }));
}
