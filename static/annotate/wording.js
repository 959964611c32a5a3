/** How labels, counts and spans are put into words and colours. */

/** @import {Mark} from "./types.js" */

const HUES = 12;
const LONGEST_QUOTE = 60;

/** @type {Record<string, string>} */
const SOURCES = { memory: "seen before", import: "imported" };

/** @type {(label: string, labels: string[]) => string} */
export const hueClass = (label, labels) => `hue-${Math.max(0, labels.indexOf(label)) % HUES}`;

/** @type {(count: number, noun: string) => string} */
export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

/**
 * Never 0% or 100%, which no model can promise.
 * @param {number} confidence
 */
export const percent = (confidence) => `${Math.min(99, Math.max(1, Math.round(confidence * 100)))}%`;

/**
 * How far a suggestion can be trusted: its confidence, or else where it came from.
 * @param {Mark} mark
 */
export const trust = ({ confidence, origin }) =>
  confidence === null || origin === "memory" ? (SOURCES[origin] ?? "suggested") : percent(confidence);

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
