/** One field of the document under review: its candidates, and what the person has chosen. */

import { element } from "../annotate/dom.js";
import { percent } from "../annotate/wording.js";

/**
 * @import {Extent} from "../annotate/types.js"
 * @typedef {Extent & {value: string, text: string | null, confidence: number | null, before: string, after: string}} Candidate
 *
 * @typedef {object} Asked A field as the server gives it.
 * @property {string} name
 * @property {string} type
 * @property {boolean} many
 * @property {string[] | null} known
 * @property {string[]} proposed
 * @property {boolean} sure
 * @property {number | null} absent The confidence that it is not present.
 * @property {Candidate[]} candidates
 */

const NOT_PRESENT = "Not present";

export class Question {
  /**
   * @param {Asked} asked
   * @param {number} hue
   */
  constructor(asked, hue) {
    this.asked = asked;
    this.hue = hue;
    /** What Enter confirms. None means that it is not present. */
    this.chosen = [...(asked.known ?? asked.proposed)];
    /** The candidate that the document is scrolled to. One past the last is "not present". */
    this.looking = this.#indexOf(this.chosen[0]);
  }

  /** Whether it has neither a known value nor an answer from the model. */
  get isBlank() {
    const { known, absent, candidates } = this.asked;
    return !known && absent === null && !candidates.length;
  }

  /** @param {string | undefined} value */
  #indexOf(value) {
    const index = this.asked.candidates.findIndex((each) => each.value === value);
    return index < 0 ? this.asked.candidates.length : index;
  }

  /** @param {number} step */
  look(step) {
    const { candidates, many } = this.asked;
    this.looking = Math.min(Math.max(this.looking + step, 0), candidates.length);
    if (!many) this.choose(candidates[this.looking]?.value);
  }

  /**
   * Of many values, it adds or drops one. A value that was typed becomes a candidate.
   * @param {string | undefined} value
   */
  choose(value) {
    const { candidates, many } = this.asked;
    if (value !== undefined && this.#indexOf(value) === candidates.length) {
      candidates.push({ value, text: null, confidence: null, start: 0, end: 0, before: "", after: "" });
    }
    this.looking = this.#indexOf(value);
    if (value === undefined) this.chosen = [];
    else if (!many) this.chosen = [value];
    else if (this.chosen.includes(value)) this.chosen = this.chosen.filter((each) => each !== value);
    else this.chosen.push(value);
  }

  /** @param {string[]} known As the server has normalised them. */
  settle(known) {
    this.asked.known = known;
    this.choose(undefined);
    for (const value of known) this.choose(value);
  }

  /**
   * Buttons name the key that they stand for.
   * @param {number} index
   * @param {boolean} isCurrent
   */
  render(index, isCurrent) {
    const { name, known, sure, candidates, absent, many } = this.asked;
    const state = known ? "✓ known" : this.isBlank ? "no answer" : sure ? "sure" : "unsure";
    const summary = isCurrent || this.isBlank ? "" : (known ?? this.chosen).join("; ") || NOT_PRESENT;
    const card = element(
      "section",
      { class: `card question hue-${this.hue % 12}${isCurrent ? " current" : ""}` },
      element(
        "button",
        { type: "button", "data-field": String(index), "aria-expanded": String(isCurrent) },
        element("span", { class: "swatch" }),
        element("b", { dir: "auto" }, name),
        isCurrent && many
          ? element("span", { class: "muted" }, "Tick every value, then Enter")
          : element("bdi", {}, summary),
        element("span", { class: "badge" }, state),
      ),
    );
    if (!isCurrent) return card;
    const rows = candidates.map((each, place) =>
      this.#row(
        String(place + 1),
        each.value,
        this.chosen.includes(each.value),
        each.confidence,
        context(each),
      ),
    );
    const none = this.#row("0", NOT_PRESENT, !this.chosen.length && !this.isBlank, absent, "");
    card.append(element("ol", {}, ...rows, none), typingForm(this.asked));
    return card;
  }

  /**
   * @param {string} key
   * @param {string} title
   * @param {boolean} isChosen
   * @param {number | null} confidence
   * @param {Node | string} below
   */
  #row(key, title, isChosen, confidence, below) {
    const attributes = {
      type: "button",
      "data-key": key,
      class: isChosen ? "chosen" : "",
      "aria-pressed": String(isChosen),
    };
    const tick = this.asked.many && key !== "0" ? (isChosen ? "☑ " : "☐ ") : "";
    return element(
      "li",
      {},
      element(
        "button",
        attributes,
        element("kbd", {}, key),
        element("b", {}, tick, element("bdi", {}, title)),
        element("span", { class: "muted" }, confidence === null ? "" : percent(confidence)),
        below,
      ),
    );
  }
}

/** @param {Candidate} candidate */
function context({ before, text, after }) {
  return text
    ? element("span", { class: "excerpt", dir: "auto" }, before, element("mark", {}, text), after)
    : "";
}

/** @param {Asked} asked */
function typingForm({ name, type, many }) {
  const placeholder = `Another ${type === "text" ? "value" : type}: type it, or take it from the document`;
  return element(
    "form",
    { class: "row" },
    element("input", {
      id: "typed",
      placeholder,
      "aria-label": `Another value for ${name}`,
      autocomplete: "off",
      dir: "auto",
      required: "",
    }),
    element("button", {}, many ? "Add" : "Use", element("kbd", {}, "T")),
  );
}
