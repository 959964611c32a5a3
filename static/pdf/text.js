/** A whole text with its spans marked. It takes the same calls as the viewer of pages. */

import { element } from "../annotate/dom.js";
import { outerFirst, sameExtent } from "../annotate/extents.js";

/**
 * @import {Extent} from "../annotate/types.js"
 * @import {Highlight} from "./viewer.js"
 */

export class MarkedText {
  #container;
  #text = "";

  /** @param {HTMLElement} container */
  constructor(container) {
    this.#container = container;
  }

  /** @param {string} text */
  show(text) {
    this.#text = text;
    this.#container.scrollTo(0, 0);
  }

  /**
   * Of spans that overlap, it shows the focus, or else the outermost.
   * @param {Highlight[]} highlights
   * @param {Extent | null} focus
   */
  paint(highlights, focus) {
    const isFocus = (/** @type {Extent} */ each) => Boolean(focus && sameExtent(each, focus));
    const clear = highlights.filter(
      (each) => !focus || isFocus(each) || each.end <= focus.start || each.start >= focus.end,
    );
    const parts = document.createDocumentFragment();
    let position = 0;
    for (const each of clear.sort(outerFirst)) {
      if (each.start < position) continue;
      const kind = `hue-${each.hue % 12}${each.confirmed ? "" : " suggested"}${isFocus(each) ? " focus" : ""}`;
      const phrase = this.#text.slice(each.start, each.end);
      parts.append(
        this.#text.slice(position, each.start),
        element("mark", { class: kind }, phrase, element("small", {}, each.label)),
      );
      position = each.end;
    }
    parts.append(this.#text.slice(position));
    this.#container.replaceChildren(parts);
  }

  /** Scroll to the focus that was painted last, unless it is in view. */
  reveal() {
    const view = this.#container;
    const top = view.querySelector("mark.focus")?.getBoundingClientRect().top;
    const down = Number(top) - view.getBoundingClientRect().top;
    if (down < 0 || down > view.clientHeight * 0.85) view.scrollBy(0, down - view.clientHeight / 4);
  }
}
