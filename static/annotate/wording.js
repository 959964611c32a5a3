/** How labels, counts and spans are put into words and colours. */

/** @import {Mark, Suggestion} from "./types.js" */

const HUES = 12;
const LONGEST_QUOTE = 60;
const LONGEST_SOURCE = 16;

/** @type {Record<string, string>} */
const ORIGINS = {
  memory: "seen before",
  import: "imported",
  teacher: "a teacher",
  rule: "a rule",
  review: "a colleague",
};
/** @type {Record<string, string>} An alternative that comes from a review is one that people dispute. */
const SOURCES = { ...ORIGINS, review: "disputed" };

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
 * @param {string} text
 * @param {number} longest
 */
function isolated(text, longest) {
  const characters = [...text];
  return `\u2068${characters.length > longest ? `${characters.slice(0, longest).join("")}…` : text}\u2069`;
}

/**
 * How far a suggestion can be trusted: its confidence, and where it came from unless that is the model.
 * @param {Mark | Suggestion} span
 */
export function trust(span, longest = LONGEST_SOURCE) {
  const kind = "source" in span ? SOURCES[span.source] : ORIGINS[span.origin];
  const from = span.by ? isolated(span.by, longest) : kind;
  return (
    [span.confidence !== null && percent(span.confidence), from].filter(Boolean).join(" ") || "suggested"
  );
}

/**
 * A span's value of each attribute, or the attribute's name as a question.
 * @param {Mark} mark
 * @param {string[]} names
 */
export const valueWords = (mark, names) =>
  names.map((name) => {
    const { value, confidence } = mark.values?.[name] ?? {};
    if (!value) return `${name}?`;
    return typeof confidence === "number" && !mark.confirmed ? `${value} ${percent(confidence)}` : value;
  });

/**
 * A phrase in quotes, isolated so that right-to-left text can't reorder the sentence around it.
 * @param {string} phrase
 */
export const quoted = (phrase) => `“${isolated(phrase, LONGEST_QUOTE)}”`;
