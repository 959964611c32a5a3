/** One document's spans, focus and undo history. Knows no page and no server. */

import { keysOf, valuesOf } from "./attributes.js";
import { ActiveClock } from "./clock.js";
import {
  byPlace,
  contains,
  extentOf,
  identity,
  outerFirst,
  overlap,
  sameExtent,
  shortestFirst,
} from "./extents.js";
import { Words } from "./words.js";

/**
 * @import {Extent, Mark, Review, ReviewedSpan, Span, Status, Suggestion, Values, View} from "./types.js"
 * @typedef {{marks: Mark[], focus: Mark | Extent | null}} Step
 * @typedef {{marks: Mark[], offered: Span[], revision: number, seconds: number}} Draft
 */

/** @type {(span: Span) => Span} */
const bare = ({ start, end, label }) => ({ start, end, label });

/** @type {(span: Span, origin: string, values?: Values) => Mark} */
const confirmed = (span, origin, values) => ({
  ...bare(span),
  origin,
  confirmed: true,
  confidence: null,
  values,
});

/**
 * That the span and its values are all right. A remembered or imported phrase has had no model's check.
 * @param {Mark} mark
 */
const certainty = (mark) =>
  Object.values(mark.values ?? {}).reduce(
    (all, { confidence }) => all * (confidence ?? 1),
    mark.confidence ?? 0.5,
  );

export class Editor {
  /** @type {Mark[]} In text order. */
  marks = [];
  /** @type {Mark | Extent | null} A span, or words that have no label yet. */
  focus = null;
  /** Whether the person put the focus where it is, rather than the screen. */
  focusChosen = false;
  clock = new ActiveClock();
  /** @type {Map<string, Span>} All that was put before the person: what they don't keep is rejected. */
  #offered = new Map();
  /** @type {Step[]} */
  #past = [];
  /** @type {Step[]} */
  #future = [];

  /** @param {View} view */
  constructor(view) {
    this.view = view;
    this.words = new Words(view.text);
    this.#load();
  }

  get focusedMark() {
    return this.focus && "label" in this.focus ? this.focus : null;
  }

  get canUndo() {
    return this.#past.length > 0;
  }

  get canRedo() {
    return this.#future.length > 0;
  }

  get touched() {
    return this.canUndo || this.canRedo;
  }

  get doubts() {
    return this.doubtsIn({ start: 0, end: Infinity });
  }

  /**
   * The unconfirmed spans in an area, least certain first.
   * @param {Extent} area
   */
  doubtsIn(area) {
    return this.marks
      .filter((mark) => !mark.confirmed && overlap(mark, area))
      .map((mark) => ({ mark, sure: certainty(mark) }))
      .sort((first, second) => first.sure - second.sure)
      .map(({ mark }) => mark);
  }

  /**
   * The alternatives in an area that the person hasn't settled, likeliest first.
   * @param {Extent} area
   */
  openAlternatives(area) {
    const shown = this.marks.filter((mark) => overlap(mark, area));
    return this.view.alternatives.filter((other) => {
      if (!overlap(other, area)) return false;
      // What annotators dispute stays on offer to a reviewer, although one of them has rejected it.
      if (other.source === "review") return !shown.some((mark) => identity(mark) === identity(other));
      return (
        !this.#offered.has(identity(other)) && !shown.some((mark) => mark.confirmed && overlap(mark, other))
      );
    });
  }

  /**
   * The shortest span that covers an extent.
   * @param {Extent} extent
   * @returns {Mark | undefined}
   */
  markAround(extent) {
    return this.marks.filter((mark) => contains(mark, extent)).sort(shortestFirst)[0];
  }

  /** @param {Mark | Extent | null} focus */
  select(focus) {
    this.focus = focus;
    this.focusChosen = true;
  }

  /**
   * Label a span or a stretch of words. The span that lies exactly there, if any, is relabelled.
   * @param {Mark | Extent} target
   * @param {string} label
   */
  label(target, label) {
    const old = "label" in target ? target : this.marks.find((mark) => sameExtent(mark, target));
    if (old?.confirmed && old.label === label) this.focus = old;
    else this.#change(old ? [old] : [], [this.#successor(old, { ...target, label })]);
  }

  /**
   * Confirm a span with this value. One that is confirmed with it already loses it.
   * @param {Mark | Extent} target
   * @param {string} label for words that have none
   * @param {string} name
   * @param {string} value
   */
  toggleValue(target, label, name, value) {
    const old = "label" in target ? target : undefined;
    const values = { ...old?.values, [name]: { value, confidence: null } };
    if (old?.confirmed && old.values?.[name]?.value === value && old.values[name].confidence === null)
      delete values[name];
    const mark = { ...this.#successor(old, { label, ...target }), values };
    this.#change(old ? [old] : [], [mark]);
    return mark;
  }

  /**
   * @param {Mark} mark
   * @param {Extent} extent
   */
  resize(mark, extent) {
    if (sameExtent(mark, extent)) return;
    this.#change([mark], [this.#successor(mark, { ...extent, label: mark.label })]);
  }

  /**
   * Give the focus other edges, whether it is a span or a selection.
   * @param {Extent} extent
   */
  reshapeFocus(extent) {
    if (this.focusedMark) this.resize(this.focusedMark, extent);
    else this.select(extent);
  }

  /**
   * Remove a span. Its words stay selected, which keeps the person's place.
   * @param {Mark} mark
   */
  remove(mark) {
    this.#change([mark], []);
    this.focus = extentOf(mark);
  }

  /**
   * Put an alternative in place of the suggestions that it competes with.
   * @param {Suggestion} alternative
   */
  take(alternative) {
    const rivals = this.marks.filter((mark) => !mark.confirmed && overlap(mark, alternative));
    const values = { ...rivals[0]?.values, ...valuesOf(alternative, this.view.attributes) };
    this.#change(rivals, [confirmed(alternative, "alternative", values)]);
  }

  /**
   * Label every occurrence of a phrase in one step, except inside longer spans: "York" in "New York".
   * @param {Extent} extent
   * @param {string} label
   */
  labelEverywhere(extent, label) {
    const occurrences = this.words.occurrences(extent);
    const marksAt = byPlace(this.marks);
    const removed = [];
    const added = [];
    for (const place of occurrences) {
      const covering = marksAt(place).filter((mark) => contains(mark, place));
      const old = covering.find((mark) => sameExtent(mark, place));
      if (!old && covering.length > 0 && !sameExtent(place, extent)) continue;
      if (old) removed.push(old);
      added.push(this.#successor(old, { ...place, label }));
    }
    this.#change(removed, added);
    return { labelled: added.length, inside: occurrences.length - added.length };
  }

  /**
   * Put other spans in place of all these, as one step.
   * @param {ReviewedSpan[]} spans
   */
  replaceAll(spans) {
    this.#change(
      this.marks,
      spans.map((span) => this.#reviewed(span)),
    );
  }

  undo() {
    this.#travel(this.#past, this.#future);
  }

  redo() {
    this.#travel(this.#future, this.#past);
  }

  /**
   * Take in a newer view of the same document. Once the person has edited, only suggestions that
   * overlap nothing they have seen or drawn are added.
   * @param {View} view
   */
  refresh(view) {
    if (!this.touched) {
      const { focus, focusChosen } = this;
      this.view = view;
      this.#load();
      if (focusChosen)
        this.select(focus && (this.marks.find((mark) => sameExtent(mark, focus)) ?? extentOf(focus)));
      return;
    }
    const seenAt = byPlace([...this.#offered.values(), ...this.marks]);
    const added = view.suggestions
      .filter((fresh) => seenAt(fresh).length === 0)
      .map((fresh) => this.#suggested(fresh));
    this.#offer(added);
    for (const step of [this, ...this.#past, ...this.#future]) {
      step.marks = [...step.marks, ...added].sort(outerFirst);
    }
  }

  /** @returns {Draft} */
  get draft() {
    const offered = [...this.#offered.values()];
    return { marks: this.marks, offered, revision: this.view.revision, seconds: this.clock.seconds };
  }

  /** @param {Draft} draft */
  restore(draft) {
    this.#change(this.marks, draft.marks);
    this.focus = this.doubts[0] ?? null;
    this.#offered.clear();
    this.#offer(draft.offered);
    this.clock.seconds = draft.seconds;
    // Keeping the draft's revision lets the server refuse it if newer work has been saved since.
    this.view.revision = draft.revision;
  }

  /**
   * Sum up the work as a review, and start afresh from it. Only "done" accepts the suggestions.
   * @param {Status} status
   * @param {string} comment
   * @returns {Review}
   */
  finish(status, comment) {
    const { document, revision, ruling, model, labels, attributes } = this.view;
    const kept = new Set(this.marks.map(identity));
    const rejected = [...this.#offered.values()].filter((span) => !kept.has(identity(span)));
    const spans = this.marks
      .filter((mark) => mark.confirmed || status === "done")
      .map((mark) => ({ ...keysOf(mark, attributes), ...bare(mark), origin: mark.origin }));
    this.clock.stop();
    const seconds = Math.round(this.clock.seconds * 100) / 100;

    this.view = { ...this.view, spans, rejected, status };
    this.clock = new ActiveClock();
    this.#past = [];
    this.#future = [];
    this.#load();
    const coverage = status === "done" ? labels : [];
    return {
      document,
      spans,
      rejected,
      status,
      comment,
      base_revision: revision,
      ruling,
      model,
      coverage,
      seconds,
    };
  }

  #load() {
    const { spans, suggestions, rejected, status } = this.view;
    const earlier = (spans ?? []).map((span) => this.#reviewed(span));
    const decided = new Set([...earlier, ...rejected].map(identity));
    const open = status === "done" ? [] : suggestions.filter((span) => !decided.has(identity(span)));
    this.marks = [...earlier, ...open.map((span) => this.#suggested(span))].sort(outerFirst);
    this.#offered.clear();
    this.#offer([...rejected, ...this.marks]);
    this.focus = this.doubts[0] ?? null;
    this.focusChosen = false;
  }

  /** @param {ReviewedSpan} span */
  #reviewed(span) {
    return confirmed(span, span.origin, valuesOf(span, this.view.attributes));
  }

  /**
   * @param {Suggestion} suggestion
   * @returns {Mark}
   */
  #suggested(suggestion) {
    const { source, confidence, by } = suggestion;
    return { ...this.#reviewed({ ...suggestion, origin: source }), confirmed: false, confidence, by };
  }

  /** @param {Span[]} spans */
  #offer(spans) {
    for (const span of spans) this.#offered.set(identity(span), bare(span));
  }

  /**
   * The confirmed span that takes an old one's place, with its values and the origin that it has earned.
   * @param {Mark | undefined} old
   * @param {Span} span
   */
  #successor(old, span) {
    if (!old || old.origin === "drawn") return confirmed(span, "drawn", old?.values);
    return confirmed(span, identity(old) === identity(span) ? old.origin : "edited", old.values);
  }

  /**
   * One undo step. The first added span takes the focus.
   * @param {Mark[]} removed
   * @param {Mark[]} added
   */
  #change(removed, added) {
    this.#past.push({ marks: this.marks, focus: this.focus });
    this.#future = [];
    const gone = new Set([...removed, ...added].map(identity));
    this.marks = [...this.marks.filter((mark) => !gone.has(identity(mark))), ...added].sort(outerFirst);
    this.focus = added[0] ?? null;
  }

  /**
   * @param {Step[]} from
   * @param {Step[]} to
   */
  #travel(from, to) {
    const step = from.pop();
    if (!step) return;
    to.push({ marks: this.marks, focus: this.focus });
    const [before, after] = [new Set(this.marks), new Set(step.marks)];
    const returning = step.marks.filter((mark) => !before.has(mark));
    const leaving = this.marks.filter((mark) => !after.has(mark)).map(extentOf);
    const changed = [...returning, ...leaving];
    const { focus } = step;
    this.marks = step.marks;
    // The focus shows what was undone, and doesn't carry the window off to where it once was.
    this.focus = focus && changed.some((place) => overlap(place, focus)) ? focus : (changed[0] ?? null);
  }
}
