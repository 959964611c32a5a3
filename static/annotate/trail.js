/** The documents that this person has submitted, in order, for going back to them. */

import { Shelf } from "./shelf.js";

/** @import {Editor} from "./editor.js" */

const LENGTH = 200;
const EDITORS_KEPT = 20;

export class Trail {
  /** @type {Shelf<number[]>} */
  #shelf;
  #documents;
  /** @type {Editor[]} The latest ones, for going back while the server is away. */
  #editors = [];

  /** @param {string} owner */
  constructor(owner) {
    this.#shelf = new Shelf(`${owner}:trail`);
    this.#documents = this.#shelf.get("documents") ?? [];
  }

  /** @param {Editor} editor */
  add(editor) {
    const { document } = editor.view;
    this.#editors = [...this.#editors.filter((kept) => kept.view.document !== document), editor].slice(
      -EDITORS_KEPT,
    );
    if (!this.#documents.includes(document)) this.#store([...this.#documents, document].slice(-LENGTH));
  }

  /** @param {number} document */
  forget(document) {
    this.#store(this.#documents.filter((other) => other !== document));
  }

  /** @param {number} document */
  editor(document) {
    return this.#editors.find((kept) => kept.view.document === document);
  }

  /**
   * The document before or after another. Null stands for the end of the trail.
   * @param {number | null} document
   * @param {number} direction
   * @returns {number | null}
   */
  neighbour(document, direction) {
    const position = document === null ? -1 : this.#documents.indexOf(document);
    return this.#documents[(position < 0 ? this.#documents.length : position) + direction] ?? null;
  }

  /** @param {number[]} documents */
  #store(documents) {
    this.#documents = documents;
    this.#shelf.put("documents", documents);
  }
}
