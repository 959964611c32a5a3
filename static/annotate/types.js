/**
 * The shapes that the modules share. Offsets count UTF-16 units, as JavaScript's strings do, everywhere
 * but on the wire: `offsets.js` converts.
 *
 * @typedef {{start: number, end: number}} Extent
 * @typedef {Extent & {label: string}} Span
 * @typedef {Span & {origin: string}} ReviewedSpan
 * @typedef {Span & {confidence: number | null, source: string, by?: string | null}} Suggestion
 * @typedef {Record<string, {value: string, confidence: number | null}>} Values A span's attributes, by name.
 * @typedef {ReviewedSpan & {confirmed: boolean, confidence: number | null, by?: string | null, values?: Values}} Mark
 *   A span on the screen, confirmed or still a suggestion. An edit replaces it and never alters it.
 * @typedef {Suggestion & {key: string}} Ghost An alternative on the screen, with the key that takes it, if any.
 * @typedef {"done" | "skipped" | "flagged"} Status
 *
 * @typedef {object} View A document as the server shows it to this person.
 * @property {number} document
 * @property {string} id
 * @property {string} text
 * @property {Record<string, unknown>} meta
 * @property {number} pages How many pages of a PDF it stands on, or 0.
 * @property {string[]} labels Those to read it for.
 * @property {string[]} all_labels The project's, whose order gives each its colour and its key.
 * @property {Record<string, string[]>} attributes
 * @property {Span[]} context The spans of the labels that it is not read for.
 * @property {string | null} notice
 * @property {Suggestion[]} suggestions
 * @property {Suggestion[]} alternatives
 * @property {number | null} model
 * @property {number} revision
 * @property {boolean} ruling
 * @property {ReviewedSpan[] | null} spans
 * @property {Span[]} rejected
 * @property {Status | null} status
 * @property {{by: string, text: string}[]} comments
 *
 * @typedef {object} Review
 * @property {number} document
 * @property {ReviewedSpan[]} spans
 * @property {Span[]} rejected
 * @property {Status} status
 * @property {string} comment
 * @property {number} base_revision
 * @property {boolean} ruling
 * @property {number | null} model
 * @property {string[]} coverage
 * @property {number} seconds
 *
 * @typedef {object} Progress
 * @property {number} documents
 * @property {number} reviewed
 * @property {number} mine
 * @property {number} skipped
 * @property {string | null} empty
 * @property {{level: string, text: string, progress: number | null}[]} activity
 */
export {};
