/** A PDF's pages, with spans highlighted in place. Only the pages near the view are fetched and held. */

import { element, fill } from "../annotate/dom.js";
import { countLeading, overlap, sameExtent } from "../annotate/extents.js";
import { rectangles } from "./lines.js";

/**
 * @import {Extent} from "../annotate/types.js"
 * @import {Page, Source, Word} from "./source.js"
 * @typedef {Extent & {label: string, hue: number, confirmed?: boolean}} Highlight
 * @typedef {{page: Page, paper: HTMLElement, layer: HTMLElement, words?: Promise<Word[]>, wanted?: AbortController}} Leaf
 */

const SETTLE_MILLISECONDS = 60; // pages that only fly past are not fetched
/** @type {Record<string, string>} */
const REMARKS = { ocr: "scanned, read by Tesseract", none: "no text was read" };

export class Viewer {
  #scroller = element("div", { class: "leaves", tabindex: "0", role: "group", "aria-label": "Pages" });
  #observer = new IntersectionObserver((entries) => this.#noticed(entries), {
    root: this.#scroller,
    rootMargin: "60% 0px",
  });
  /** @type {Map<Element, Leaf>} */
  #leaves = new Map();
  /** @type {Source | null} */
  #source = null;
  /** @type {Highlight[]} */
  #highlights = [];
  /** @type {Extent | null} */
  #focus = null;
  #reveals = 0;
  #onPick;

  /**
   * @param {HTMLElement} container
   * @param {(word: Extent, event: MouseEvent) => void} [onPick] Told of a word that is clicked.
   */
  constructor(container, onPick) {
    this.#onPick = onPick;
    const zoom = element("button", { type: "button", class: "zoom", "aria-pressed": "false" }, "Zoom");
    zoom.addEventListener("click", () => {
      const place = this.#scroller.scrollTop / this.#scroller.scrollHeight;
      zoom.ariaPressed = String(this.#scroller.classList.toggle("zoomed"));
      this.#scroller.scrollTop = place * this.#scroller.scrollHeight;
      for (const leaf of this.#leaves.values()) if (leaf.wanted) this.#load(leaf);
      if (this.#focus) this.reveal(this.#focus);
    });
    // A click must not take the keyboard away from the work beside the pages.
    for (const part of [zoom, this.#scroller])
      part.addEventListener("mousedown", (event) => event.preventDefault());
    container.classList.add("pages");
    container.replaceChildren(this.#scroller, zoom);
  }

  /** @param {Source | null} source */
  show(source) {
    this.#observer.disconnect();
    for (const leaf of this.#leaves.values()) leaf.wanted?.abort();
    this.#source = source;
    this.#leaves.clear();
    this.#scroller.replaceChildren(...(source?.pages ?? []).map((page) => this.#figure(page)));
    this.#scroller.scrollTo(0, 0);
  }

  /** @param {unknown} error */
  fail(error) {
    this.show(null);
    this.#scroller.append(problem(error));
  }

  /**
   * @param {Highlight[]} highlights
   * @param {Extent | null} focus
   */
  paint(highlights, focus) {
    this.#highlights = highlights;
    this.#focus = focus;
    for (const leaf of this.#leaves.values()) if (leaf.wanted) this.#paintLeaf(leaf);
  }

  /**
   * Scroll there, unless it is in view.
   * @param {Extent} extent
   */
  async reveal(extent) {
    const turn = ++this.#reveals;
    const leaves = [...this.#leaves.values()];
    const leaf = leaves[countLeading(leaves, ({ page }) => page.end <= extent.start)];
    const [box] = leaf ? rectangles(await this.#wordsOf(leaf), extent) : [];
    if (!box || turn !== this.#reveals) return;
    const [paper, view] = [leaf.paper, this.#scroller].map((each) => each.getBoundingClientRect());
    const [left, right] = [box[0], box[2]].map((share) => paper.left + share * paper.width - view.left);
    const [top, bottom] = [box[1], box[3]].map((share) => paper.top + share * paper.height - view.top);
    this.#scroller.scrollBy(
      left < 0 || right > view.width ? left - view.width / 8 : 0,
      top < 0 || bottom > view.height * 0.85 ? top - view.height / 4 : 0,
    );
  }

  /** @param {Page} page */
  #figure(page) {
    const layer = element("div", { class: "highlights" });
    const paper = element("div", { class: "paper" }, layer);
    paper.style.aspectRatio = `${page.width} / ${page.height}`;
    paper.addEventListener("click", (event) => this.#pick(leaf, event));
    const leaf = { page, paper, layer };
    this.#leaves.set(paper, leaf);
    this.#observer.observe(paper);
    const remark = REMARKS[page.reading];
    return element(
      "figure",
      {},
      element("figcaption", {}, `Page ${page.number}${remark ? `: ${remark}` : ""}`),
      paper,
    );
  }

  /** @param {IntersectionObserverEntry[]} entries */
  #noticed(entries) {
    for (const { target, isIntersecting } of entries) {
      const leaf = this.#leaves.get(target);
      if (leaf && isIntersecting) this.#load(leaf);
      else if (leaf) {
        leaf.wanted?.abort();
        leaf.wanted = leaf.words = undefined;
        leaf.paper.replaceChildren(leaf.layer);
      }
    }
  }

  /** @param {Leaf} leaf */
  async #load(leaf) {
    leaf.wanted?.abort();
    leaf.wanted = new AbortController();
    const { signal } = leaf.wanted;
    await new Promise((resolve) => setTimeout(resolve, SETTLE_MILLISECONDS));
    if (signal.aborted || !this.#source) return;
    this.#paintLeaf(leaf);
    const width = Math.min(
      Math.max(Math.round(leaf.paper.clientWidth * Math.max(devicePixelRatio, 1.5)), 400),
      3000,
    );
    try {
      // On a canvas, since the Content-Security-Policy lets no <img> show a blob.
      const picture = await createImageBitmap(await this.#source.picture(leaf.page, width, signal));
      const size = { width: String(picture.width), height: String(picture.height) };
      const canvas = element("canvas", { ...size, role: "img", "aria-label": `Page ${leaf.page.number}` });
      canvas.getContext("2d")?.drawImage(picture, 0, 0);
      picture.close();
      if (!signal.aborted) leaf.paper.replaceChildren(canvas, leaf.layer);
    } catch (error) {
      if (!signal.aborted) leaf.paper.replaceChildren(problem(error), leaf.layer);
    }
  }

  /** @param {Leaf} leaf */
  #wordsOf(leaf) {
    leaf.words ??= this.#source?.words(leaf.page).catch(() => {
      leaf.words = undefined; // the next paint asks again
      return [];
    });
    return leaf.words ?? Promise.resolve([]);
  }

  /** @param {Leaf} leaf */
  async #paintLeaf(leaf) {
    const words = await this.#wordsOf(leaf);
    const focus = this.#focus;
    const shown = this.#highlights
      .filter((each) => overlap(each, leaf.page))
      .map((each) => ({ ...each, kind: `hue-${each.hue % 12}${each.confirmed ? "" : " suggested"}` }));
    if (focus && overlap(focus, leaf.page)) {
      const label = shown.find((each) => sameExtent(each, focus))?.label ?? "";
      shown.push({ start: focus.start, end: focus.end, label, hue: 0, kind: "focus" });
    }
    fill(leaf.layer, [shown, words.length], () =>
      shown.flatMap((each) =>
        rectangles(words, each).map(([left, top, right, bottom]) => {
          const mark = element("span", { class: each.kind, title: each.label });
          mark.style.inset = [top, 1 - right, 1 - bottom, left].map((share) => `${100 * share}%`).join(" ");
          return mark;
        }),
      ),
    );
  }

  /**
   * @param {Leaf} leaf
   * @param {MouseEvent} event
   */
  async #pick(leaf, event) {
    const paper = leaf.paper.getBoundingClientRect();
    const [x, y] = [(event.clientX - paper.left) / paper.width, (event.clientY - paper.top) / paper.height];
    const word = (await this.#wordsOf(leaf)).find(
      ({ box }) => box[0] <= x && x <= box[2] && box[1] <= y && y <= box[3],
    );
    if (word && this.#leaves.has(leaf.paper)) this.#onPick?.({ start: word.start, end: word.end }, event);
  }
}

/** @param {unknown} error */
function problem(error) {
  return element("p", { class: "notice error" }, error instanceof Error ? error.message : String(error));
}
