import assert from "node:assert/strict";
import { test } from "node:test";

import { ActiveClock } from "../../static/annotate/clock.js";
import { Editor } from "../../static/annotate/editor.js";
import { identity } from "../../static/annotate/extents.js";

const suggestion = (start, end, label, confidence = 0.9) => ({
  start,
  end,
  label,
  confidence,
  source: "model",
});
const ADA = suggestion(0, 3, "PER");
const YORK = suggestion(15, 19, "LOC", 0.6);

const view = (changes = {}) => ({
  text: "Ada saw Bo New York and York",
  labels: ["PER", "LOC"],
  attributes: {},
  suggestions: [ADA, YORK],
  alternatives: [],
  spans: null,
  rejected: [],
  status: null,
  revision: 0,
  ...changes,
});
const shown = (editor) => editor.marks.map(identity);

test("a review says where each span came from, and rejects only what was offered", () => {
  const editor = new Editor(view());
  editor.reshapeFocus({ start: 11, end: 19 });
  editor.label({ start: 8, end: 10 }, "LOC");
  editor.label(editor.focus, "PER");
  const { spans, rejected, coverage } = editor.finish("done", "");
  assert.deepEqual(
    spans.map((span) => `${identity(span)} ${span.origin}`),
    ["0:3:PER model", "8:10:PER drawn", "11:19:LOC edited"],
  );
  assert.deepEqual(rejected.map(identity), ["15:19:LOC"]);
  assert.deepEqual(coverage, ["PER", "LOC"]);
});

test("flagging accepts no suggestion, and rejects none that was left alone", () => {
  const editor = new Editor(view());
  editor.label(editor.focus, "LOC");
  const { spans, rejected, coverage } = editor.finish("flagged", "unsure");
  assert.deepEqual([spans.map(identity), rejected, coverage], [["15:19:LOC"], [], []]);
});

test("an earlier rejection stands until that span is drawn again", () => {
  const editor = new Editor(view({ status: "done", spans: [], rejected: [ADA, YORK] }));
  assert.deepEqual(shown(editor), []);
  editor.label({ start: 0, end: 3 }, "PER");
  assert.deepEqual(editor.finish("done", "").rejected.map(identity), ["15:19:LOC"]);
});

test("fresh suggestions join edited work without reviving or covering anything, and survive undo", () => {
  const editor = new Editor(view());
  editor.remove(editor.focus);
  editor.refresh(view({ suggestions: [suggestion(0, 7, "LOC"), suggestion(8, 10, "PER"), YORK] }));
  assert.deepEqual(shown(editor), ["0:3:PER", "8:10:PER"]);
  editor.undo();
  assert.deepEqual(shown(editor), ["0:3:PER", "8:10:PER", "15:19:LOC"]);
});

test("a refresh keeps the focus where the person put it", () => {
  const editor = new Editor(view());
  editor.select(editor.marks[0]);
  editor.refresh(view({ suggestions: [ADA, suggestion(8, 10, "PER", 0.1)] }));
  assert.equal(editor.focus, editor.marks[0]);
});

test("labelling everywhere leaves the inside of longer spans alone", () => {
  const editor = new Editor(view({ suggestions: [suggestion(11, 19, "LOC")] }));
  assert.deepEqual(editor.labelEverywhere({ start: 24, end: 28 }, "LOC"), { labelled: 1, inside: 1 });
  assert.deepEqual(shown(editor), ["11:19:LOC", "24:28:LOC"]);
});

test("moving an edge onto an equal span leaves one", () => {
  const editor = new Editor(view({ suggestions: [suggestion(11, 19, "LOC"), YORK] }));
  editor.reshapeFocus({ start: 11, end: 19 });
  assert.deepEqual(shown(editor), ["11:19:LOC"]);
});

test("the clock counts reading, but not a long pause or time away", () => {
  const clock = new ActiveClock();
  for (const second of [100, 130, 1000, 1002]) clock.tick(second * 1000);
  clock.stop(1003_000);
  clock.tick(1020_000);
  assert.equal(clock.seconds, 30 + 5 + 2 + 1);
});

test("undo leaves the focus at what it changed", () => {
  const editor = new Editor(view());
  editor.label({ start: 8, end: 10 }, "PER");
  editor.undo();
  assert.deepEqual(editor.focus, { start: 8, end: 10 });
});
