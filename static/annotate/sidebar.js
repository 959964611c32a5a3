/** What is shown around the text: the selected phrase, earlier decisions on it, and the document's details. */

import { byId, element, fill } from "./dom.js";
import { hueClass, quoted, trust, valueWords } from "./wording.js";

/**
 * @import {Api} from "./api.js"
 * @import {Editor} from "./editor.js"
 * @import {View} from "./types.js"
 */

// Long enough that walking through a sentence asks the server nothing.
const LOOKUP_DELAY_MS = 120;
const LONGEST_LOOKUP = 200;
const STATUS_NAMES = { done: "Reviewed", flagged: "Flagged", skipped: "Skipped" };

/** @param {Editor} editor */
function describeFocus({ focusedMark, view }) {
  if (!focusedMark) return "No label yet";
  const state = focusedMark.confirmed ? "confirmed" : `suggestion, ${trust(focusedMark, LONGEST_LOOKUP)}`;
  return [focusedMark.label, state, ...valueWords(focusedMark, Object.keys(view.attributes))].join(" · ");
}

/** @param {View} view */
function showDetails({ document, id, meta, comments, notice, status }) {
  fill(byId("meta"), [id, meta], () =>
    [["id", id], ...Object.entries(meta)].flatMap(([name, value]) => [
      element("dt", {}, String(name)),
      element("dd", { dir: "auto" }, typeof value === "string" ? value : JSON.stringify(value)),
    ]),
  );
  fill(byId("document-notes"), [notice, comments], () => [
    ...(notice ? [element("p", { class: "notice" }, notice)] : []),
    ...comments.map(({ by, text }) =>
      element("p", { class: "notice warning" }, element("b", {}, `${by}: `), element("bdi", {}, text)),
    ),
  ]);
  byId("history").setAttribute("href", `documents/${document}`);
  byId("status").hidden = !status;
  byId("status").textContent = status && STATUS_NAMES[status];
}

export class Sidebar {
  #api;
  #decisions = byId("decisions");
  #lookedUp = "";
  #timer = 0;

  /** @param {Api} api */
  constructor(api) {
    this.#api = api;
  }

  /** @param {Editor | null} editor */
  render(editor) {
    byId("details").hidden = byId("selected").hidden = !editor;
    if (!editor) return;
    showDetails(editor.view);
    const phrase = editor.focus ? editor.words.phrase(editor.focus) : "";
    const state = describeFocus(editor);
    byId("focus-tools").hidden = !phrase;
    fill(byId("focus"), [phrase, state], () =>
      phrase
        ? [element("b", {}, quoted(phrase)), element("span", { class: "muted" }, state)]
        : [element("span", { class: "muted" }, "Drag over words to label them, or press F to pick one.")],
    );
    const subject = `${editor.view.document}:${phrase}`;
    if (subject === this.#lookedUp) return;
    this.#lookedUp = subject;
    this.#decisions.replaceChildren();
    clearTimeout(this.#timer);
    if (!phrase || phrase.length > LONGEST_LOOKUP) return;
    this.#timer = setTimeout(() => this.#lookUp(phrase, editor.view.all_labels), LOOKUP_DELAY_MS);
  }

  /**
   * @param {string} phrase
   * @param {string[]} labels
   */
  async #lookUp(phrase, labels) {
    const subject = this.#lookedUp;
    const answer = await this.#api.phrase(phrase).catch(() => null);
    if (!answer || subject !== this.#lookedUp) return;
    const rows = answer.decisions.map(({ label, accepted, rejected }) => {
      const counts = [accepted > 0 && `accepted ${accepted}×`, rejected > 0 && `rejected ${rejected}×`];
      const swatch = element("span", { class: `swatch ${hueClass(label, labels)}` });
      const tally = element("span", { class: "muted" }, counts.filter(Boolean).join(", "));
      return element("li", {}, swatch, " ", element("bdi", {}, label), " ", tally);
    });
    const none = element("li", { class: "muted" }, "No earlier decisions on this phrase.");
    this.#decisions.replaceChildren(...(rows.length > 0 ? rows : [none]));
  }
}
