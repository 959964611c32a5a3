/** How labels, counts and spans are put into words and colours. */

/** @import {Mark, Suggestion} from "./types.js" */

const HUES = 12;
const LONGEST_QUOTE = 60;

/** @type {Record<string, string>} */
const SOURCES = { memory: "seen before", import: "imported", review: "disputed" };

/** @type {(label: string, labels: string[]) => string} */
export const hueClass = (label, labels) => `hue-${Math.max(0, labels.indexOf(label)) % HUES}`;

/** @type {(count: number, noun: string) => string} */
export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

/**
 * How far a suggestion can be trusted: its confidence, or else where it came from.
 * @param {Mark | Suggestion} span
 */
export function trust(span) {
  if (span.confidence === null) return SOURCES["source" in span ? span.source : span.origin] ?? "suggested";
  // Never 0% or 100%, which no model can promise.
  return `${Math.min(99, Math.max(1, Math.round(span.confidence * 100)))}%`;
}

/**
 * A phrase in quotes, isolated so that right-to-left text can't reorder the sentence around it.
 * @param {string} phrase
 */
export function quoted(phrase) {
  const characters = [...phrase];
  const short =
    characters.length > LONGEST_QUOTE ? `${characters.slice(0, LONGEST_QUOTE).join("")}…` : phrase;
  return `“\u2068${short}\u2069”`;
}
