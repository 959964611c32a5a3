/** Choosing the few alternatives to show, and the key for each. */

import { identity, overlap } from "./extents.js";

/** @import {Extent, Ghost, Suggestion} from "./types.js" */

export const GHOST_KEYS = ["q", "w", "e"];
// Less likely ones cost more to read than they save, unless they concern the focus.
const LEAST_CONFIDENCE = 0.05;

/**
 * The best rival of the focus, then the likeliest. One that was already shown keeps its key.
 * A reviewer must see every disputed span, so those show even when no key is left for them.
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
  const disputed = alternatives.filter((other) => other.source === "review" && !chosen.includes(other));
  return [...chosen, ...disputed].map((other, index) => ({
    ...other,
    key: keys[index] || (free.shift() ?? ""),
  }));
}
