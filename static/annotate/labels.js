/** Choosing a label: the bar above the text, and the list that typing filters. */

import { byId, element, fill } from "./dom.js";
import { hueClass } from "./wording.js";

/** @import {Workbench} from "./workbench.js" */

const LABELS_WITH_KEYS = 10;

/** @param {string} text */
const fold = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();

/**
 * The labels that contain what was typed: an exact match first, then by how early they match.
 * @param {string[]} labels
 * @param {string} typed
 */
export function matchingLabels(labels, typed) {
  const query = fold(typed.trim());
  /** @param {string} label */
  const rank = (label) => (fold(label) === query ? -1 : fold(label).indexOf(query));
  return labels
    .filter((label) => fold(label).includes(query))
    .sort((first, second) => rank(first) - rank(second));
}

export class LabelChooser {
  #bench;
  #bar = byId("labels");
  #dialog = byId("label-finder", HTMLDialogElement);
  #input = byId("label-query", HTMLInputElement);
  #list = byId("label-matches");
  /** @type {string[]} */
  #matches = [];
  #highlighted = 0;

  /** @param {Workbench} bench */
  constructor(bench) {
    this.#bench = bench;
    this.#input.addEventListener("input", () => this.#filter());
    this.#input.addEventListener("keydown", (event) => {
      if (event.isComposing || !["Enter", "ArrowUp", "ArrowDown"].includes(event.key)) return;
      event.preventDefault();
      if (event.key === "Enter") this.#choose(this.#matches[this.#highlighted], false);
      else this.#highlight(this.#highlighted + (event.key === "ArrowUp" ? -1 : 1));
    });
  }

  render() {
    const { labels, allLabels, label: current } = this.#bench;
    if (labels.length === 0) return;
    const shown = labels.filter((label) => allLabels.indexOf(label) < LABELS_WITH_KEYS || label === current);
    fill(this.#bar, [shown, allLabels, current], () =>
      shown.map((label) => this.#chip(label, label === current)),
    );
    byId("find-label-text").textContent =
      labels.length > LABELS_WITH_KEYS ? `All ${labels.length} labels` : "Find";
  }

  open() {
    if (!this.#bench.editor) return;
    this.#input.value = "";
    this.#dialog.showModal();
    this.#filter();
  }

  /** @param {string} label */
  #describe(label) {
    const position = this.#bench.allLabels.indexOf(label);
    const key = position < LABELS_WITH_KEYS ? [element("kbd", {}, String((position + 1) % 10))] : [];
    const swatch = element("span", { class: `swatch ${hueClass(label, this.#bench.allLabels)}` });
    return [swatch, element("bdi", {}, label), ...key];
  }

  /**
   * @param {string} label
   * @param {boolean} current
   */
  #chip(label, current) {
    const attributes = {
      type: "button",
      class: hueClass(label, this.#bench.allLabels),
      "aria-pressed": String(current),
    };
    const chip = element("button", attributes, ...this.#describe(label));
    chip.addEventListener("click", () => this.#choose(label, true));
    return chip;
  }

  #filter() {
    this.#matches = matchingLabels(this.#bench.labels, this.#input.value);
    const options = this.#matches.map((label, position) => {
      const option = element(
        "li",
        { role: "option", id: `label-match-${position}` },
        ...this.#describe(label),
      );
      option.addEventListener("click", () => this.#choose(label, true));
      return option;
    });
    this.#list.replaceChildren(...options);
    this.#list.hidden = options.length === 0;
    byId("no-label-matches").hidden = options.length > 0;
    this.#highlight(0);
  }

  /** @param {number} position */
  #highlight(position) {
    const options = [...this.#list.children];
    this.#highlighted = (position + options.length) % options.length;
    for (const [index, option] of options.entries())
      option.ariaSelected = String(index === this.#highlighted);
    this.#input.setAttribute("aria-activedescendant", options[this.#highlighted]?.id ?? "");
    options[this.#highlighted]?.scrollIntoView({ block: "nearest" });
  }

  /**
   * @param {string | undefined} label
   * @param {boolean} clicked
   */
  #choose(label, clicked) {
    if (label === undefined) return;
    this.#dialog.close();
    this.#bench.takeFocus();
    // Someone about to draw clicks a label first. That must not relabel a span that they never selected.
    this.#bench.act((editor) => this.#bench.useLabel(label, { onFocus: !clicked || editor.focusChosen }));
  }
}
