import assert from "node:assert/strict";
import { test } from "node:test";

import { valuesWithKeys } from "../../static/annotate/attributes.js";
import { chooseGhosts } from "../../static/annotate/ghosts.js";
import { hintCodes } from "../../static/annotate/jump.js";
import { keyName } from "../../static/annotate/keys.js";
import { matchingLabels } from "../../static/annotate/labels.js";

for (const [layout, key, code, name] of [
  ["French", "a", "KeyQ", "a"],
  ["French", "é", "Digit2", "2"],
  ["French", "?", "KeyM", "?"],
  ["German", "z", "KeyY", "z"],
  ["Russian", "ф", "KeyA", "a"],
  ["Russian", "?", "Digit7", "?"],
  ["Hebrew", "/", "KeyQ", "q"],
  ["Arabic", "؟", "Slash", "?"],
  ["Thai", "ๅ", "Digit1", "1"],
  ["caps-locked", "X", "KeyX", "x"],
  ["numeric", "3", "Numpad3", "3"],
]) {
  test(`${key} on a ${layout} keyboard is ${name}`, () => assert.equal(keyName({ key, code }), name));
}

test("up to 676 words each get a code of one or two letters that begins no other", () => {
  for (const count of [1, 26, 27, 51, 52, 300, 676]) {
    const codes = hintCodes(count);
    assert.equal(new Set(codes).size, count);
    assert.ok(codes.every((code) => code.length === 1 || (code.length === 2 && !codes.includes(code[0]))));
  }
});

test("the label that was typed exactly comes first, whatever its case and accents", () => {
  assert.deepEqual(matchingLabels(["sub-état", "états", "État", "ville"], "etat"), [
    "État",
    "états",
    "sub-état",
  ]);
});

test("ghosts make room for the focus's rival, and keep their keys", () => {
  const alternatives = [0.4, 0.3, 0.2, 0.1, 0.06].map((confidence, start) => ({
    start,
    end: start + 1,
    confidence,
  }));
  const keys = (ghosts) => ghosts.map(({ key, start }) => key + start).sort();
  const first = chooseGhosts(alternatives, null, []);
  assert.deepEqual(keys(first), ["e2", "q0", "w1"]);
  assert.deepEqual(keys(chooseGhosts(alternatives, { start: 4, end: 5 }, first)), ["e4", "q0", "w1"]);
  assert.deepEqual(keys(chooseGhosts(alternatives.slice(2), null, first)), ["e2", "q3"]);
});

test("every disputed span shows, and the next takes a key that comes free", () => {
  const disputed = [0, 1, 2, 3].map((start) => ({
    start,
    end: start + 1,
    confidence: null,
    source: "review",
  }));
  const first = chooseGhosts(disputed, null, []);
  assert.deepEqual(
    first.map(({ key }) => key),
    ["q", "w", "e", ""],
  );
  assert.deepEqual(
    chooseGhosts(disputed.slice(1), null, first).map(({ key }) => key),
    ["w", "e", "q"],
  );
});

test("the same words get one ghost", () => {
  const alternatives = ["PER", "LOC"].map((label) => ({ start: 0, end: 3, label, confidence: 0.3 }));
  assert.deepEqual(
    chooseGhosts(alternatives, null, []).map(({ label }) => label),
    ["PER"],
  );
});

test("a value gets its initial where that is free, and no key is given twice", () => {
  const keys = (attributes) => valuesWithKeys(attributes).map(({ key }) => key);
  assert.deepEqual(keys({ sentiment: ["negative", "neutral", "Positive"] }), ["i", "o", "p"]);
  assert.deepEqual(keys({ tense: ["past", "present"], sure: ["if", "😀"] }), ["p", "o", "i", "d"]);
  const many = keys({ number: Array.from({ length: 16 }, (_, index) => `v${index}`) });
  assert.deepEqual([new Set(many.slice(0, 14)).size, ...many.slice(14)], [14, undefined, undefined]);
});
