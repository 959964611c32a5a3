/** Which document is on the screen, and the exchange with the server that keeps the next one ready. */

import { ApiError, isRefusal } from "./api.js";
import { Drafts } from "./drafts.js";
import { Editor } from "./editor.js";
import { reviewForServer, spansOfSentReview } from "./offsets.js";
import { Outbox } from "./outbox.js";
import { Trail } from "./trail.js";

/**
 * @import {Api} from "./api.js"
 * @import {Letter} from "./outbox.js"
 * @import {Status, View} from "./types.js"
 * @typedef {{changed(): void, saved(): void, say(message: string): void}} Listener
 */

const PATIENCE_MS = 3000;
const FIRST_RETRY_MS = 500;
const LONGEST_RETRY_MS = 8000;

export class Queue {
  /** @type {ApiError | null} Why the exchange is held up. */
  trouble = null;
  /** Whether the server had nothing more when it was last asked. */
  exhausted = false;
  /** @type {string | null} Why the document to begin with is not the one shown. */
  warning = null;
  /** Whether an exchange with the server is under way. */
  busy = false;
  #api;
  #listener;
  #trail;
  /** @type {Editor | null} The document that the queue is waiting on. */
  #front = null;
  /** @type {Editor | null} An earlier document, shown in its place. */
  #visited = null;
  /** @type {View | null} */
  #upcoming = null;
  /** @type {number | undefined} The document to begin with, until it has been opened. */
  #first;
  /** Whether a review has been saved since the front document's suggestions were made. */
  #stale = false;
  /** @type {number[] | null} While going through skipped documents: those skipped again. */
  #skippedAgain = null;
  /** False once the server has been asked for a document, until there is a reason to ask again. */
  #worthAsking = true;
  #stepping = Promise.resolve();
  #retryMs = FIRST_RETRY_MS;
  #retryTimer = 0;

  /**
   * @param {Api} api
   * @param {string} owner whose work in which project, to keep apart in the browser's storage
   * @param {Listener} listener
   */
  constructor(api, owner, listener) {
    this.#api = api;
    this.#listener = listener;
    this.#trail = new Trail(owner);
    this.outbox = new Outbox(api, owner);
    this.drafts = new Drafts(owner);
  }

  get current() {
    return this.#visited ?? this.#front;
  }

  get visiting() {
    return this.#visited !== null;
  }

  get canGoBack() {
    return this.#neighbour(-1) !== null;
  }

  /** Whether closing the page would lose work. */
  get atRisk() {
    return this.outbox.shelf.atRisk || this.drafts.shelf.atRisk;
  }

  /** @param {number} [document] */
  start(document = this.drafts.latest) {
    this.#first = document;
    this.resume();
  }

  /**
   * Hand in the current document and show the next at once. The server hears of it afterwards.
   * @param {Status} status
   */
  submit(status, comment = "") {
    const editor = this.current;
    if (!editor) return;
    const { document, id, text } = editor.view;
    const edits = editor.canUndo && editor.draft;
    const skipping = status === "skipped";
    // A document that already has this person's verdict is only left, not skipped.
    if (!skipping || editor.view.status !== "done") {
      this.outbox.add(reviewForServer(editor.finish(status, comment), text), id);
    }
    this.drafts.discard(document);
    if (skipping) this.#skippedAgain?.push(document);
    // A skip saves no spans, and its key is easy to hit by mistake.
    if (skipping && edits) {
      editor.restore({ ...edits, seconds: 0 });
      this.drafts.save(editor);
    }
    this.#trail.add(editor);
    if (editor === this.#front) this.#advance();
    this.#visited = null;
    this.warning = null;
    this.resume();
    this.#listener.changed();
  }

  /** @param {number} direction -1 for the document before, 1 for the one after */
  step(direction) {
    // A second press, made before the first has been answered, starts from where the first ends.
    this.#stepping = this.#stepping.then(() => this.#stepOnce(direction));
  }

  /** @param {number} direction */
  async #stepOnce(direction) {
    const document = this.#neighbour(direction);
    if (document !== null) await this.#visit(document);
    else if (direction < 0) this.#listener.say("There is no earlier document.");
    else if (this.#visited) {
      this.#visited = null;
      // Opening a skipped document took a lease, perhaps the front document's.
      this.#stale = true;
      this.resume();
    }
    this.#listener.changed();
  }

  /**
   * Show a refused review on top of what the server has now, to be submitted again.
   * @param {Letter} letter
   */
  async reopen({ review }) {
    this.drafts.discard(review.document);
    const editor = await this.#visit(review.document);
    editor?.replaceAll(spansOfSentReview(review, editor.view.text));
    this.#listener.changed();
    if (editor)
      this.#listener.say("These are your spans. Undo shows the saved ones; Accept saves what you see.");
  }

  revisitSkipped() {
    this.#skippedAgain = [];
    this.resume();
  }

  /** Do whatever is due, one call at a time, so that the server sees reviews before the claims after them. */
  async resume() {
    this.#worthAsking = true;
    if (this.busy) return;
    this.busy = true;
    clearTimeout(this.#retryTimer);
    try {
      for (let duty = this.#startDuty(); duty; duty = this.#startDuty()) {
        await duty;
        this.trouble = null;
        this.#listener.changed();
      }
      this.trouble = null;
      this.#retryMs = FIRST_RETRY_MS;
      if (!this.#front) this.#resumeIn(LONGEST_RETRY_MS);
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      this.trouble = error;
      this.#resumeIn(this.#retryMs);
      this.#retryMs = Math.min(this.#retryMs * 2, LONGEST_RETRY_MS);
    } finally {
      this.busy = false;
    }
    this.#listener.changed();
  }

  /** @param {number} milliseconds */
  #resumeIn(milliseconds) {
    this.#retryTimer = setTimeout(() => this.resume(), milliseconds);
  }

  #startDuty() {
    const [letter] = this.outbox.waiting;
    if (letter) return this.#send(letter);
    if (this.#first !== undefined) return this.#openFirst(this.#first);
    if (this.#front && this.#stale) return this.#refresh(this.#front);
    if (!this.#upcoming && this.#worthAsking) return this.#claim();
    return null;
  }

  /** @param {Letter} letter */
  async #send(letter) {
    // A dead connection can take long to fail, and the person should hear of it sooner.
    const patience = setTimeout(() => {
      this.trouble ??= new ApiError(0, "slow", "The server is slow to answer.");
      this.#listener.changed();
    }, PATIENCE_MS);
    const revision = await this.outbox.send(letter).finally(() => clearTimeout(patience));
    if (revision === null) return;
    const editor = this.#trail.editor(letter.review.document);
    if (editor?.view.revision === letter.review.base_revision) {
      editor.view.revision = revision;
      this.drafts.save(editor);
    }
    this.#stale = this.#front !== null;
    this.#listener.saved();
  }

  /** @param {number} document */
  async #openFirst(document) {
    try {
      this.#front = this.#edit(await this.#api.open(document));
    } catch (error) {
      if (!isRefusal(error)) throw error;
      // While someone else holds the document it may yet come back, so the draft stays.
      if (error.status !== 409) this.drafts.discard(document);
      this.warning = `That document can’t be opened. ${error.message}`;
    }
    this.#first = undefined;
  }

  /** @param {Editor} editor */
  async #refresh(editor) {
    try {
      const view = await this.#api.open(editor.view.document);
      const reviewedMeanwhile = view.spans && !editor.view.spans && !editor.touched;
      if (editor === this.#front && reviewedMeanwhile) this.#advance();
      else if (editor === this.#front) editor.refresh(view);
    } catch (error) {
      if (!isRefusal(error)) throw error;
      // It has gone to someone else. Work already done on it can still be submitted.
      if (editor === this.#front && !editor.touched) this.#advance();
    }
    this.#stale = false;
  }

  async #claim() {
    const exclude = [
      ...this.outbox.letters.map((letter) => letter.review.document),
      ...(this.#skippedAgain ?? []),
    ];
    const front = this.#front;
    if (front) exclude.push(front.view.document);
    this.#worthAsking = false;
    this.#upcoming = await this.#api.next(exclude, this.#skippedAgain !== null);
    if (this.#upcoming) {
      if (!this.#front) this.#advance();
    } else if (!front) {
      this.exhausted = true;
      this.#worthAsking ||= this.#skippedAgain !== null;
      this.#skippedAgain = null;
    }
  }

  #advance() {
    this.#front = this.#upcoming && this.#edit(this.#upcoming);
    this.#upcoming = null;
    this.#worthAsking = true;
    this.exhausted = false;
  }

  /** @param {View} view */
  #edit(view) {
    const editor = new Editor(view);
    this.drafts.restore(editor);
    return editor;
  }

  /** @param {number} direction */
  #neighbour(direction) {
    const front = this.#front?.view.document;
    const document = this.#trail.neighbour(this.#visited?.view.document ?? null, direction);
    return document === front ? this.#trail.neighbour(document, direction) : document;
  }

  /** @param {number} document */
  async #visit(document) {
    // Until its review has been sent, this browser knows more about a document than the server does.
    const unsent = this.outbox.waiting.some((letter) => letter.review.document === document);
    let editor = unsent || this.trouble ? this.#trail.editor(document) : undefined;
    try {
      editor ??= this.#edit(await this.#api.open(document));
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      if (error.temporary) editor = this.#trail.editor(document);
      else this.#trail.forget(document);
      if (!editor) this.#listener.say(error.message);
    }
    this.#visited = editor ?? this.#visited;
    return editor;
  }
}
