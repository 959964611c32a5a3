/** Span attributes, such as sentiment: on the wire, each is a key on its span. Knows no page. */

/** @import {Mark, Span, Values, View} from "./types.js" */

// The letters that no other command has. The first three lie side by side.
const LETTERS = [..."iopdgmv"];
export const VALUE_KEYS = [...LETTERS, ...LETTERS.map((letter) => `Shift+${letter}`)];

/**
 * Every value of every attribute, in the order of their keys.
 * @param {View["attributes"]} attributes
 */
export const allValues = (attributes) =>
  Object.entries(attributes).flatMap(([name, values]) => values.map((value) => ({ name, value })));

/**
 * @param {Span & Record<string, unknown>} span
 * @param {View["attributes"]} attributes
 * @returns {Values}
 */
export function valuesOf(span, attributes) {
  const given = allValues(attributes).filter(({ name, value }) => span[name] === value);
  return Object.fromEntries(
    given.map(({ name, value }) => {
      const confidence = span[`${name}_confidence`];
      return [name, { value, confidence: typeof confidence === "number" ? confidence : null }];
    }),
  );
}

/**
 * Null says that the person gave no value, where leaving the key out would keep an earlier one.
 * @param {Mark} mark
 * @param {View["attributes"]} attributes
 */
export const keysOf = (mark, attributes) =>
  Object.fromEntries(Object.keys(attributes).map((name) => [name, mark.values?.[name]?.value ?? null]));

/** @type {(mark: Mark, attributes: View["attributes"]) => boolean} */
export const lacksValue = (mark, attributes) => Object.values(keysOf(mark, attributes)).includes(null);
