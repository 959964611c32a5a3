/** The document in `document_beside.html`: its pages if it has any, or its text. */

import { byId } from "../annotate/dom.js";
import { MarkedText } from "./text.js";
import { Viewer } from "./viewer.js";

/**
 * @import {Extent} from "../annotate/types.js"
 * @import {Source} from "./source.js"
 * @import {Highlight} from "./viewer.js"
 */

export class DocumentPane {
  #text = new MarkedText(byId("whole-text"));
  #viewer;
  /** @type {Promise<Source> | null} */
  #source = null;
  #prefersText = false;
  /** @type {[Highlight[], Extent | null]} */
  #painted = [[], null];

  /** @param {(word: Extent, event: MouseEvent) => void} [onPick] */
  constructor(onPick) {
    this.#viewer = new Viewer(byId("pages"), onPick);
    byId("switch-view").addEventListener("click", () => {
      this.#prefersText = !this.#prefersText;
      this.paint(...this.#painted);
    });
  }

  /**
   * @param {string} name
   * @param {string} text
   * @param {Promise<Source> | null} source
   */
  async show(name, text, source) {
    byId("document-name").textContent = name;
    this.#source = source;
    this.#text.show(text);
    this.#viewer.show(null);
    try {
      const pages = await source;
      if (source !== this.#source) return;
      this.#viewer.show(pages);
      this.paint(...this.#painted);
    } catch (error) {
      if (source === this.#source) this.#viewer.fail(error);
    }
  }

  /**
   * @param {Highlight[]} highlights
   * @param {Extent | null} focus It is scrolled into view.
   */
  paint(highlights, focus) {
    this.#painted = [highlights, focus];
    const showsPages = Boolean(this.#source) && !this.#prefersText;
    byId("switch-view").hidden = !this.#source;
    byId("switch-view").textContent = showsPages ? "Show the text" : "Show the pages";
    byId("pages").hidden = !showsPages;
    byId("whole-text").hidden = showsPages;
    const shown = showsPages ? this.#viewer : this.#text;
    shown.paint(highlights, focus);
    if (focus) shown.reveal(focus);
  }
}
