/** Reviews on their way to the server. Each stays in the browser until it is acknowledged or discarded. */

import { isRefusal } from "./api.js";
import { Shelf } from "./shelf.js";

/**
 * @import {Api} from "./api.js"
 * @import {Review} from "./types.js"
 * @typedef {object} Letter
 * @property {string} key makes a repeat harmless
 * @property {number} order
 * @property {string} name the document's id, for messages
 * @property {Review} review as it is sent
 * @property {string} [refusal] why the server would not take it
 */

// crypto.randomUUID exists only on https and localhost.
const randomKey = () =>
  Array.from(crypto.getRandomValues(new Uint32Array(4)), (part) => part.toString(16)).join("-");

export class Outbox {
  #api;

  /**
   * @param {Api} api
   * @param {string} owner
   */
  constructor(api, owner) {
    this.#api = api;
    /** @type {Shelf<Letter>} */
    this.shelf = new Shelf(`${owner}:review`);
  }

  get letters() {
    return this.shelf.all().sort((first, second) => first.order - second.order);
  }

  get waiting() {
    return this.letters.filter((letter) => letter.refusal === undefined);
  }

  get refused() {
    return this.letters.filter((letter) => letter.refusal !== undefined);
  }

  /**
   * Queue a review. It supersedes refused ones of the same document.
   * @param {Review} review
   * @param {string} name
   */
  add(review, name) {
    const key = randomKey();
    this.shelf.put(key, { key, order: (this.letters.at(-1)?.order ?? 0) + 1, name, review });
    for (const letter of this.refused) if (letter.review.document === review.document) this.discard(letter);
  }

  /** @param {Letter} letter */
  discard(letter) {
    this.shelf.remove(letter.key);
  }

  /**
   * Stop trying to send a review, and keep it for the person to decide on.
   * @param {Letter} letter
   * @param {string} refusal
   */
  setAside(letter, refusal) {
    this.shelf.put(letter.key, { ...letter, refusal });
  }

  /**
   * Send one review. Gives the document's new revision, or null if the server refused it.
   * @param {Letter} letter
   */
  async send(letter) {
    const { document, base_revision } = letter.review;
    try {
      const { revision } = await this.#api.review(letter.review, letter.key);
      this.discard(letter);
      // A correction made while this one waited builds on it, and must not be refused as stale.
      for (const later of this.waiting) {
        if (later.review.document !== document || later.review.base_revision !== base_revision) continue;
        this.shelf.put(later.key, { ...later, review: { ...later.review, base_revision: revision } });
      }
      return revision;
    } catch (error) {
      if (!isRefusal(error)) throw error;
      this.setAside(letter, error.message);
      return null;
    }
  }
}
