import assert from "node:assert/strict";
import { test } from "node:test";

import { reviewForServer, viewFromServer } from "../../static/annotate/offsets.js";
import { Words } from "../../static/annotate/words.js";

const cut = (text) => new Words(text).all.map(({ start, end }) => text.slice(start, end));

test("every pair of offsets crosses to UTF-16 and back", () => {
  const text = "😀a👩‍👩‍👧 e\u0301\r\n𠮷野家😀";
  const points = [...text];
  const spans = points.flatMap((_, start) =>
    points.slice(start).map((_, length) => ({ start, end: start + length + 1 })),
  );
  const view = viewFromServer({
    text,
    spans,
    suggestions: spans,
    alternatives: spans,
    rejected: spans,
    context: spans,
  });
  for (const converted of [view.spans, view.suggestions, view.alternatives, view.rejected, view.context]) {
    assert.deepEqual(
      converted.map(({ start, end }) => text.slice(start, end)),
      spans.map(({ start, end }) => points.slice(start, end).join("")),
    );
  }
  assert.deepEqual(reviewForServer({ spans: view.spans, rejected: view.rejected }, text), {
    spans,
    rejected: spans,
  });
});

for (const [text, words] of [
  ["O'Brien's B2B-deal.", ["O", "'", "Brien", "'", "s", "B2B", "-", "deal", "."]],
  ["Zoe\u0308\r\n\tcafe\u0301", ["Zoe\u0308", "cafe\u0301"]],
  ["a👩🏽‍🚀👩‍👩‍👧🇫🇷🇩🇪❤️b", ["a", "👩🏽‍🚀", "👩‍👩‍👧", "🇫🇷", "🇩🇪", "❤️", "b"]],
  ["在iPhone上𠮷", ["在", "iPhone", "上", "𠮷"]],
  ["ฉันรักแมว", ["ฉัน", "รัก", "แมว"]],
  ["\u200fمُحَمَّد، می\u200cرود", ["مُحَمَّد", "،", "می\u200cرود"]],
  [" \n", []],
]) {
  test(`words of ${JSON.stringify(text)}`, () => assert.deepEqual(cut(text), words));
}

test("an edge moves by a word or a character, and never past the other edge or the text", () => {
  const words = new Words("one  two thre\u0301");
  const two = { start: 5, end: 8 };
  assert.deepEqual(words.moveEdge(two, "start", -1, false), { start: 0, end: 8 });
  assert.deepEqual(words.moveEdge(two, "end", 1, true), { start: 5, end: 10 });
  assert.deepEqual(words.moveEdge({ start: 5, end: 14 }, "end", -1, true), { start: 5, end: 12 });
  assert.deepEqual(words.moveEdge({ start: 6, end: 8 }, "start", -1, false), two);
  assert.equal(words.moveEdge(two, "start", 1, false), undefined);
  assert.equal(words.moveEdge(two, "end", -1, false), undefined);
  assert.equal(words.moveEdge({ start: 0, end: 3 }, "start", -1, false), undefined);
});

test("occurrences are whole words in the same case, however they are spaced", () => {
  const text = "C++ (v2), c++ (v2), ObjC++ (v2), C++\n(v2)";
  const words = new Words(text);
  assert.deepEqual(words.occurrences({ start: 0, end: 8 }), [
    { start: 0, end: 8 },
    { start: 33, end: 41 },
  ]);
});
