/** Edits that haven't been submitted, kept across reloads. */

import { Shelf } from "./shelf.js";

/** @import {Draft, Editor} from "./editor.js" */

export class Drafts {
  /** @type {WeakMap<Editor, {marks: Editor["marks"], revision: number}>} */
  #lastSaved = new WeakMap();

  /** @param {string} owner */
  constructor(owner) {
    /** @type {Shelf<Draft & {document: number, id: string, saved: number, skipped: boolean}>} */
    this.shelf = new Shelf(`${owner}:draft`);
  }

  /** The document that was edited last, and not skipped since. */
  get latest() {
    return this.shelf
      .all()
      .filter((draft) => !draft.skipped)
      .sort((first, second) => second.saved - first.saved)[0]?.document;
  }

  /** @param {Editor} editor */
  save(editor) {
    const { document, id, revision, status } = editor.view;
    const last = this.#lastSaved.get(editor);
    // An editor that was only looked at has nothing to add, and another tab may have a draft.
    if (!editor.touched || (last?.marks === editor.marks && last.revision === revision)) return;
    this.#lastSaved.set(editor, { marks: editor.marks, revision });
    if (editor.canUndo)
      this.shelf.put(document, {
        ...editor.draft,
        document,
        id,
        saved: Date.now(),
        skipped: status === "skipped",
      });
    else this.discard(document);
  }

  /** @param {Editor} editor */
  restore(editor) {
    const draft = this.shelf.get(editor.view.document);
    // A database that was started afresh uses the same numbers for other documents.
    if (draft?.id === editor.view.id) editor.restore(draft);
    else this.discard(editor.view.document);
  }

  /** @param {number} document */
  discard(document) {
    this.shelf.remove(document);
  }
}
