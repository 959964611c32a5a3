/** Painting spans, ghosts and the selection over the part of the text that is in view. */

import { element, place } from "./dom.js";
import { overlap, shortestFirst } from "./extents.js";
import { Lanes } from "./lanes.js";
import { sameLine } from "./sheet.js";
import { hueClass, trust, valueWords } from "./wording.js";

/**
 * @import {Box, Sheet} from "./sheet.js"
 * @import {Extent, Ghost, Mark, Span, View} from "./types.js"
 * @import {Words} from "./words.js"
 * @typedef {{words: Words, view: View, marks: Mark[], ghosts: Ghost[], focus: Extent | null}} Scene
 * @typedef {{span: Mark | Ghost | Span, group: HTMLElement, tag: HTMLElement, boxes: Box[], rightToLeft: boolean}} Figure
 */

// Painted beyond the window, so that scrolling never shows bare text.
const MARGIN_PIXELS = 400;
const MOST_LANES = 12;

export class Overlay {
  #layer;
  #sheet;
  /** @type {WeakMap<Element, Mark | Ghost>} */
  #spans = new WeakMap();

  /**
   * @param {HTMLElement} layer
   * @param {Sheet} sheet
   */
  constructor(layer, sheet) {
    this.#layer = layer;
    this.#sheet = sheet;
  }

  /**
   * The span or ghost that an element was painted for.
   * @param {Element} part
   */
  spanOf(part) {
    return this.#spans.get(part.closest(".span") ?? part);
  }

  /** @param {Scene} scene */
  paint(scene) {
    // Making room for more lanes moves the text, and then everything must be measured again.
    const returnToPlace = this.#sheet.holdPlace();
    while (this.#paintOnce(scene)) returnToPlace();
  }

  /** @param {Scene} scene */
  #paintOnce(scene) {
    const width = this.#sheet.checkWidth();
    const area = this.#sheet.inView(MARGIN_PIXELS);
    const marks = scene.marks.filter((mark) => overlap(mark, area)).sort(shortestFirst);
    const context = scene.view.context.filter((span) => overlap(span, area));
    const figures = [...marks, ...scene.ghosts, ...context].map((span) => this.#figure(span, scene, area));
    const focusRing =
      scene.focus && overlap(scene.focus, area) ? [this.#focusRing(scene.focus, scene.words, area)] : [];

    // All reads come between the two rounds of writes, so the browser lays the page out once.
    this.#layer.replaceChildren(...figures.map((figure) => figure.group), ...focusRing);
    const tagWidths = figures.map((figure) => figure.tag.offsetWidth);
    const lanes = new Lanes();
    return figures
      .map((figure, index) => this.#arrange(figure, tagWidths[index], width, lanes))
      .includes(true);
  }

  /**
   * @param {Figure["span"]} span
   * @param {Scene} scene
   * @param {Extent} area
   * @returns {Figure}
   */
  #figure(span, scene, area) {
    const tag = element("div", { class: "tag" }, element("bdi", {}, span.label));
    const group = element("div", { class: `span ${hueClass(span.label, scene.view.all_labels)}` }, tag);
    if ("origin" in span) {
      group.classList.add(span.confirmed ? "confirmed" : "suggested");
      if (!span.confirmed) tag.append(element("small", {}, trust(span)));
      const values = valueWords(span, Object.keys(scene.view.attributes));
      tag.append(...values.map((words) => element("span", { class: "value", dir: "auto" }, words)));
      tag.append(element("span", { class: "remove", title: "Remove" }));
      this.#spans.set(group, span);
    } else if ("source" in span) {
      group.classList.add("ghost");
      tag.append(element("small", {}, trust(span)));
      if (span.key) tag.prepend(element("kbd", {}, span.key.toUpperCase()));
      this.#spans.set(group, span);
    } else group.classList.add("context");
    group.classList.toggle("focused", span === scene.focus);
    Object.assign(group.dataset, { start: span.start, end: span.end });
    return {
      span,
      group,
      tag,
      boxes: this.#boxesWithin(span, area),
      rightToLeft: this.#sheet.isRightToLeft(span),
    };
  }

  /**
   * Tint a span's words, and give it a lane under each of its lines, with its tag on the first.
   * @param {Figure} figure
   * @param {number} tagWidth
   * @param {number} sheetWidth
   * @param {Lanes} lanes
   * @returns {boolean} whether the text had to move
   */
  #arrange({ span, group, tag, boxes, rightToLeft }, tagWidth, sheetWidth, lanes) {
    let moved = false;
    for (const line of boxes.filter((box, index) => index === 0 || !sameLine(box, boxes[index - 1]))) {
      const pieces = boxes.filter((box) => sameLine(box, line));
      const stretch = { top: line.top, left: line.left, right: pieces[pieces.length - 1].right };
      if (line === boxes[0]) {
        const wanted = rightToLeft ? stretch.right - tagWidth : stretch.left;
        const left = Math.max(0, Math.min(wanted, sheetWidth - tagWidth));
        place(tag, { left, top: line.bottom });
        stretch.left = Math.min(stretch.left, left);
        stretch.right = Math.max(stretch.right, left + tagWidth);
      }
      const lane = Math.min(lanes.reserve(stretch), MOST_LANES - 1);
      const parts = pieces.map((box) => cover("bracket", box));
      for (const part of line === boxes[0] ? [tag, ...parts] : parts)
        part.style.setProperty("--lane", String(lane));
      group.prepend(...parts, ...("origin" in span ? pieces.map((box) => cover("tint", box)) : []));
      moved = this.#sheet.makeRoom(line.paragraph, lane + 1) || moved;
    }
    return moved;
  }

  /**
   * @param {Extent} focus
   * @param {Words} words
   * @param {Extent} area
   */
  #focusRing(focus, words, area) {
    const ring = element("div", { class: "label" in focus ? "focus" : "focus selection" });
    Object.assign(ring.dataset, { start: focus.start, end: focus.end });
    ring.append(...this.#boxesWithin(focus, area).map((box) => cover("ring", box)));
    const touched = words.touching(focus);
    for (const edge of /** @type {const} */ (["start", "end"])) {
      const word = touched.at(edge === "start" ? 0 : -1);
      const line = word && this.#boxesWithin(word, focus).at(edge === "start" ? 0 : -1);
      if (!line) continue;
      // In mixed directions an edge may lie mid-span; its handle goes to the outer side of its word's box.
      const box =
        this.#sheet.boxes(focus).find((whole) => sameLine(whole, line) && whole.right > line.left) ?? line;
      const onLeft = (edge === "start") !== this.#sheet.isRightToLeft(focus);
      const handle = element("div", { class: `handle ${onLeft ? "left" : "right"}`, "data-edge": edge });
      ring.append(
        place(handle, { left: onLeft ? box.left : box.right, top: box.top, height: box.bottom - box.top }),
      );
    }
    return ring;
  }

  /**
   * @param {Extent} extent
   * @param {Extent} area
   */
  #boxesWithin(extent, area) {
    const part = { start: Math.max(extent.start, area.start), end: Math.min(extent.end, area.end) };
    return part.start < part.end ? this.#sheet.boxes(part) : [];
  }
}

/**
 * @param {string} kind
 * @param {Box} box
 */
function cover(kind, { left, right, top, bottom }) {
  return place(element("div", { class: kind }), { left, top, width: right - left, height: bottom - top });
}
