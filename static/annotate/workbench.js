/** The document being worked on: its editor, the current label, and keeping the page in step with them. */

import { byId } from "./dom.js";
import { overlap } from "./extents.js";
import { chooseGhosts } from "./ghosts.js";
import { Overlay } from "./overlay.js";
import { Sheet } from "./sheet.js";
import { counted, quoted } from "./wording.js";

/**
 * @import {Editor} from "./editor.js"
 * @import {Extent, Ghost, Mark} from "./types.js"
 */

export class Workbench {
  /** @type {Editor | null} */
  editor = null;
  /** @type {Ghost[]} */
  ghosts = [];
  /** @type {{extent: Extent, resized: Mark | null} | null} What a drag under way would make. */
  preview = null;
  scroller = byId("scroller");
  sheet = new Sheet(this.scroller, byId("text"));
  overlay = new Overlay(byId("overlay"), this.sheet);
  #message = byId("message");
  #label = "";
  #onUpdate;
  /** @type {Promise<typeof import("../pdf/beside.js")> | undefined} */
  #pages;

  /** @param {() => void} onUpdate */
  constructor(onUpdate) {
    this.#onUpdate = onUpdate;
    this.scroller.addEventListener("scroll", () => this.paint(), { passive: true });
    // Painting may resize the scroller, which an observer must not do within its own call.
    new ResizeObserver(() => requestAnimationFrame(() => this.paint())).observe(this.scroller);
  }

  get labels() {
    return this.editor?.view.labels ?? [];
  }

  /** Also those that this document is not read for, so that no label's colour or key ever shifts. */
  get allLabels() {
    return this.editor?.view.all_labels ?? [];
  }

  /** The label that the next span gets. */
  get label() {
    return this.labels.includes(this.#label) ? this.#label : this.labels[0];
  }

  /** @param {Editor | null} editor */
  show(editor) {
    const isNew = editor !== this.editor;
    if (isNew) {
      const wasEmpty = !this.editor;
      this.editor?.clock.stop();
      this.editor = editor;
      this.ghosts = [];
      this.preview = null;
      byId("document").hidden = !editor;
      if (editor?.canUndo) this.say("Your unsent changes are still here.");
      else this.say(editor?.view.status ? "You have been here before. Accept saves what you see." : "");
      if (editor) this.sheet.show(editor.words);
      if (wasEmpty && !document.querySelector("dialog[open]")) this.takeFocus();
      if (!document.hidden) editor?.clock.tick();
    }
    this.paint();
    if (editor && !editor.focusChosen && (isNew || !editor.touched)) this.#keepFirstFocusInView(editor);
    this.#onUpdate();
  }

  /**
   * A long document is read from its top, and the first key must not change a span that nobody has seen.
   * @param {Editor} editor
   */
  #keepFirstFocusInView(editor) {
    const focus = editor.doubtsIn(this.sheet.inView())[0] ?? null;
    if (focus === editor.focus) return;
    editor.focus = focus;
    this.paint();
  }

  takeFocus() {
    this.scroller.focus({ preventScroll: true });
  }

  /** @param {string} message */
  say(message) {
    this.#message.textContent = message;
  }

  /**
   * Make a label the current one, and give it to the focus.
   * @param {string} label
   */
  useLabel(label, { onFocus = true } = {}) {
    this.#label = label;
    const { editor } = this;
    if (!editor?.focus || !onFocus || this.preview) return;
    const old = editor.focusedMark;
    editor.label(editor.focus, label);
    if (old && old.label !== label) this.say(`Changed ${quoted(editor.words.phrase(old))} to ${label}.`);
  }

  /**
   * Carry out one of the person's actions and show the result. If it moved the focus, scroll there.
   * @param {(editor: Editor) => unknown} action
   */
  act(action, { scroll = true } = {}) {
    const { editor } = this;
    if (!editor) return;
    const before = editor.focus;
    this.say("");
    action(editor);
    this.update();
    if (scroll && editor.focus !== before) this.revealFocus();
  }

  revealFocus() {
    const focus = this.editor?.focus;
    // Painting may make room for lanes and push the focus out again, hence twice.
    for (let round = 0; round < 2 && focus && this.sheet.reveal(focus); round++) this.paint();
  }

  update() {
    this.paint();
    this.#onUpdate();
  }

  paint() {
    const { editor, preview } = this;
    if (editor?.view.pages) this.#pages ??= import("../pdf/beside.js");
    this.#pages?.then(({ showPages }) => showPages(this.#forPages()));
    if (!editor) return;
    this.sheet.checkWidth();
    const inView = this.sheet.inView();
    const alternatives = editor.openAlternatives(inView);
    this.ghosts = chooseGhosts(alternatives, editor.focus, this.ghosts);
    const moved = preview?.resized && { ...preview.resized, ...preview.extent };
    this.overlay.paint({
      words: editor.words,
      view: editor.view,
      marks: moved ? editor.marks.map((mark) => (mark === preview.resized ? moved : mark)) : editor.marks,
      ghosts: this.ghosts,
      focus: moved ?? preview?.extent ?? editor.focus,
    });
    this.#showWhatIsBelow(editor);
  }

  #forPages() {
    if (!this.editor) return null;
    const { view, marks, focus } = this.editor;
    /** @param {Extent} extent */
    const pick = (extent) => {
      this.takeFocus();
      this.act((editor) => editor.select(editor.markAround(extent) ?? extent));
    };
    return { view, marks, focus, inView: this.sheet.inView(), pick };
  }

  /**
   * Scroll bars are often hidden, and Enter accepts the unseen part too.
   * @param {Editor} editor
   */
  #showWhatIsBelow({ marks, view }) {
    const { end } = this.sheet.inView();
    const unchecked = marks.filter((mark) => !mark.confirmed && mark.start >= end).length;
    const percent = Math.ceil(100 * (1 - end / view.text.length));
    const suggestions = unchecked > 0 ? `, with ${counted(unchecked, "suggestion")}` : "";
    byId("below").textContent =
      end < view.text.length ? `↓ ${percent}% of the text is below${suggestions}` : "";
  }

  /** The focus, unless it has been scrolled away: then moves start from what the person is looking at. */
  get focusInView() {
    const focus = this.editor?.focus;
    return focus && overlap(focus, this.sheet.inView()) ? focus : null;
  }
}
