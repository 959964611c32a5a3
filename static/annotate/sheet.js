/**
 * The document's text on the page, and where each part of it lies.
 *
 * A paragraph is one text node that no edit touches. Spans are painted over it, so they can overlap freely
 * and can't change how the browser orders, joins or wraps the words.
 */

import { element } from "./dom.js";
import { countLeading } from "./extents.js";

/**
 * @import {Extent} from "./types.js"
 * @import {Words} from "./words.js"
 * @typedef {Extent & {element: HTMLElement, node: Text, lanes: number}} Paragraph
 * @typedef {{left: number, right: number, top: number, bottom: number, paragraph: Paragraph}} Box
 */

// Line ends that a browser would not break at. Each is swapped for one "\n", so no offset moves.
const OTHER_LINE_ENDS = /\r(?!\n)|[\v\f\u0085\u2028\u2029]/g;
// A short text has room to spare, so it starts with two lanes under each line and seldom has to move.
const SHORT_TEXT = 600;
// The space under a line is that line's, up to this many pixels above the next.
const HEADROOM = 6;
const CONTEXT_PIXELS = 90;
const TAG_PIXELS = 14;
// Other fonts on the same line may sit this many pixels higher or lower.
const LINE_TOLERANCE = 12;

/** @type {(first: {top: number}, second: {top: number}) => boolean} */
export const sameLine = (first, second) => Math.abs(first.top - second.top) < LINE_TOLERANCE;

export class Sheet {
  #scroller;
  #body;
  /** @type {Paragraph[]} */
  #paragraphs = [];
  /** @type {Words | null} */
  #words = null;
  /** @type {Map<string, Box[]>} Measuring in a long paragraph is slow, so it is done once a layout. */
  #measured = new Map();
  #measuredWidth = 0;
  #range = document.createRange();

  /**
   * @param {HTMLElement} scroller
   * @param {HTMLElement} body
   */
  constructor(scroller, body) {
    this.#scroller = scroller;
    this.#body = body;
  }

  /** @param {Words} words */
  show(words) {
    const lanes = words.text.length <= SHORT_TEXT ? 2 : 1;
    const fragment = document.createDocumentFragment();
    this.#words = words;
    this.#paragraphs = [];
    for (const { 0: line, index: start } of words.text
      .replace(OTHER_LINE_ENDS, "\n")
      .matchAll(/[^\n]*\n|[^\n]+/g)) {
      const node = document.createTextNode(line);
      const paragraph = element("div", line.trim() ? { dir: "auto" } : { class: "blank" }, node);
      this.#paragraphs.push({ start, end: start + line.length, element: paragraph, node, lanes });
      fragment.append(paragraph);
    }
    this.#body.classList.toggle("short", lanes > 1);
    this.#body.replaceChildren(fragment);
    this.#measured.clear();
    this.#scroller.scrollTop = 0;
  }

  /** Forget the measurements if the lines may have wrapped differently. */
  checkWidth() {
    const { width } = this.#body.getBoundingClientRect();
    if (width !== this.#measuredWidth) this.#measured.clear();
    this.#measuredWidth = width;
    return width;
  }

  /**
   * Space a paragraph's lines for this many lanes. It never shrinks again, so that the text stays put.
   * @param {Paragraph} paragraph
   * @param {number} lanes
   * @returns {boolean} whether the text moved
   */
  makeRoom(paragraph, lanes) {
    if (lanes <= paragraph.lanes) return false;
    paragraph.lanes = lanes;
    paragraph.element.style.setProperty("--lanes", String(lanes));
    this.#measured.clear();
    return true;
  }

  /**
   * Note where the first line in view is. A browser's own scroll anchoring holds only a paragraph's start.
   * @returns {() => void} scrolls that line back to its place
   */
  holdPlace() {
    const [word] = this.#words?.touching(this.inView()) ?? [];
    const depth = () => (word ? (this.boxes(word)[0]?.top ?? 0) - this.#window().top : 0);
    const before = depth();
    return () => this.#scroller.scrollBy(0, depth() - before);
  }

  /** @param {Extent} extent */
  isRightToLeft({ start }) {
    const paragraph = this.#paragraphs[this.#paragraphIndex(start)];
    return getComputedStyle(paragraph.element).direction === "rtl";
  }

  /**
   * The boxes that an extent fills, from the top: one a line, or more where the text's direction changes.
   * @param {Extent} extent
   */
  boxes({ start, end }) {
    const key = `${start}:${end}`;
    const boxes = this.#measured.get(key) ?? this.#measure(start, end);
    this.#measured.set(key, boxes);
    return boxes;
  }

  /**
   * The lines that are wholly in view with their tags, or within a margin of so many pixels.
   * @returns {Extent}
   */
  inView(margin = 0) {
    const words = this.#words?.all ?? [];
    const { top, bottom } = this.#window();
    const above = countLeading(words, (word) => (this.boxes(word).at(-1)?.top ?? 0) < top - margin);
    const through = countLeading(
      words,
      (word) => (this.boxes(word)[0]?.bottom ?? 0) + TAG_PIXELS < bottom + margin,
    );
    return { start: words[above - 1]?.end ?? 0, end: words[through]?.start ?? this.#words?.text.length ?? 0 };
  }

  /**
   * Scroll an extent's first line into view, with the lines around it.
   * @param {Extent} extent
   * @returns {boolean} whether it scrolled
   */
  reveal(extent) {
    const [box] = this.boxes(extent);
    const { top, bottom } = this.#window();
    const context = Math.min(CONTEXT_PIXELS, (bottom - top) / 4);
    const before = this.#scroller.scrollTop;
    if (box && box.top - context < top) this.#scroller.scrollTop += box.top - context - top;
    else if (box && box.bottom + context > bottom) this.#scroller.scrollTop += box.bottom + context - bottom;
    return this.#scroller.scrollTop !== before;
  }

  /**
   * The word or character nearest to a pointer, and whether the pointer is right on it.
   * @param {{clientX: number, clientY: number}} pointer
   * @param {boolean} byCharacter
   */
  under({ clientX, clientY }, byCharacter) {
    const origin = this.#body.getBoundingClientRect();
    const [x, y] = [clientX - origin.left, clientY - origin.top];
    const word = this.#nearest(this.#words?.all ?? [], x, y);
    return word && byCharacter ? this.#nearest(this.#words?.characters(word.extent) ?? [], x, y) : word;
  }

  /**
   * The word on the line above or below an extent.
   * @param {Extent} extent
   * @param {number} direction
   */
  wordOnNextLine(extent, direction) {
    const words = this.#words?.all ?? [];
    const from = this.boxes(extent).at(direction < 0 ? 0 : -1);
    if (!from) return undefined;
    const limit = from.top + direction * LINE_TOLERANCE;
    const earlier = countLeading(words, (word) => (this.boxes(word)[0]?.top ?? 0) < limit);
    const neighbour = words[direction < 0 ? earlier - 1 : earlier];
    const line = neighbour && this.boxes(neighbour)[0];
    return line && this.#nearest(words, (from.left + from.right) / 2, line.top)?.extent;
  }

  #window() {
    const top = this.#scroller.getBoundingClientRect().top - this.#body.getBoundingClientRect().top;
    return { top, bottom: top + this.#scroller.clientHeight };
  }

  /** @param {number} offset */
  #paragraphIndex(offset) {
    return countLeading(this.#paragraphs, (paragraph) => paragraph.end <= offset);
  }

  /**
   * @param {number} start
   * @param {number} end
   */
  #measure(start, end) {
    const origin = this.#body.getBoundingClientRect();
    /** @type {Box[]} */
    const boxes = [];
    for (const paragraph of this.#paragraphs.slice(
      this.#paragraphIndex(start),
      this.#paragraphIndex(end - 1) + 1,
    )) {
      this.#range.setStart(paragraph.node, Math.max(start, paragraph.start) - paragraph.start);
      this.#range.setEnd(paragraph.node, Math.min(end, paragraph.end) - paragraph.start);
      for (const { left, right, top, bottom } of this.#range.getClientRects()) {
        const [x, y] = [origin.left, origin.top];
        boxes.push({ left: left - x, right: right - x, top: top - y, bottom: bottom - y, paragraph });
      }
    }
    const visible = boxes.filter((box) => box.right > box.left);
    return joinTouching(visible.length > 0 ? visible : boxes);
  }

  /**
   * Lines follow the text's order but words within one may not, so: bisect for the line, then scan it.
   * @param {Extent[]} extents in text order
   * @param {number} x
   * @param {number} y
   */
  #nearest(extents, x, y) {
    const first = extents.length > 0 && this.boxes(extents[0])[0];
    if (!first) return undefined;
    /** @param {Box | undefined} box */
    const reached = (box) => !box || box.top - HEADROOM <= Math.max(y, first.top);
    const last = countLeading(extents, (extent) => reached(this.boxes(extent)[0])) - 1;
    const line = this.boxes(extents[last]).findLast(reached) ?? first;
    let best = { extent: extents[last], distance: Infinity };
    for (let index = last; index >= 0; index--) {
      const boxes = this.boxes(extents[index]).filter((box) => sameLine(box, line));
      if (boxes.length === 0) break;
      const distance = Math.min(...boxes.map((box) => Math.max(box.left - x, x - box.right)));
      if (distance < best.distance) best = { extent: extents[index], distance };
    }
    const distance = Math.max(best.distance, line.top - y, y - line.bottom);
    return { extent: best.extent, exact: distance <= HEADROOM };
  }
}

/** @param {Box[]} boxes */
function joinTouching(boxes) {
  /** @type {Box[]} */
  const joined = [];
  for (const box of boxes.sort((a, b) => (sameLine(a, b) ? a.left - b.left : a.top - b.top))) {
    const last = joined.at(-1);
    if (last && sameLine(last, box) && box.left - last.right < 1)
      last.right = Math.max(last.right, box.right);
    else joined.push(box);
  }
  return joined;
}
