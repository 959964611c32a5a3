/** Span attributes, such as sentiment: on the wire, each is a key on its span. Knows no page. */

/** @import {Mark, Span, Values, View} from "./types.js" */

// The letters that no other command has.
const LETTERS = [..."iopdgmv"];
export const VALUE_KEYS = [...LETTERS, ...LETTERS.map((letter) => `Shift+${letter}`)];

/** @param {View["attributes"]} attributes */
const allValues = (attributes) =>
  Object.entries(attributes).flatMap(([name, values]) => values.map((value) => ({ name, value })));

/**
 * A value gets its initial if that is free, so that P never means "neutral" beside "positive".
 * @param {View["attributes"]} attributes
 */
export function valuesWithKeys(attributes) {
  const all = allValues(attributes);
  const initials = all.map(({ value }) => value[0].toLowerCase());
  const free = VALUE_KEYS.filter((key) => !initials.includes(key));
  return all.map((each, position) => {
    const initial = initials[position];
    const ownsInitial = LETTERS.includes(initial) && initials.indexOf(initial) === position;
    return { ...each, key: ownsInitial ? initial : free.shift() };
  });
}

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
