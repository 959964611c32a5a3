/** Reaching any word in view by typing the one or two letters shown beside it. */

import { byId, element, place } from "./dom.js";
import { union } from "./extents.js";
import { Lanes } from "./lanes.js";

/**
 * @import {Extent} from "./types.js"
 * @import {Workbench} from "./workbench.js"
 */

// Easiest to type first.
const LETTERS = [..."asdfghjklertuiocvbnpqwyzxm"];
const LETTER_PIXELS = 7.5;
const HINT_PIXELS = 15;
// Punctuation is a step away from a word, and hints for it would crowd the rest out.
const PUNCTUATION = /^(?![#@])\p{P}$/u;

/**
 * As many one-letter codes as leave enough first letters for the two-letter ones.
 * @param {number} count
 */
export function hintCodes(count) {
  const prefixes = Math.max(0, Math.ceil((count - LETTERS.length) / (LETTERS.length - 1)));
  const singles = Math.max(0, LETTERS.length - prefixes);
  const pairs = LETTERS.slice(singles).flatMap((first) => LETTERS.map((second) => first + second));
  return [...LETTERS.slice(0, singles), ...pairs].slice(0, count);
}

export class Jump {
  active = false;
  #bench;
  #layer = byId("hints");
  /** @type {{code: string, word: Extent}[]} */
  #targets = [];
  #typed = "";
  #extending = false;

  /** @param {Workbench} bench */
  constructor(bench) {
    this.#bench = bench;
    bench.scroller.addEventListener("scroll", () => this.active && this.start(this.#extending));
    bench.scroller.addEventListener("pointerdown", () => this.stop());
    window.addEventListener("resize", () => this.stop());
  }

  /** @param {boolean} extending whether to stretch the focus to the word, rather than go there */
  start(extending) {
    const { editor, sheet } = this.#bench;
    if (!editor) return;
    const words = editor.words
      .touching(sheet.inView())
      .filter((word) => !PUNCTUATION.test(editor.words.phrase(word)));
    this.#targets = hintCodes(words.length).map((code, index) => ({ code, word: words[index] }));
    this.#typed = "";
    this.#extending = extending;
    this.active = true;
    this.#paint();
    this.#bench.say(
      `Type the letters under a word to ${extending ? "stretch to" : "select"} it. Esc cancels.`,
    );
  }

  stop() {
    if (!this.active) return;
    this.active = false;
    this.#layer.replaceChildren();
    this.#bench.say("");
  }

  /** @param {string} key */
  type(key) {
    const typed = key === "Backspace" ? "" : this.#typed + key;
    const target = this.#targets.find(({ code }) => code.startsWith(typed));
    if (!target) {
      // A mistyped letter is passed over: leaving here would turn the next one into a command.
      if (!LETTERS.includes(key)) this.stop();
    } else if (target.code === typed) {
      this.stop();
      this.#arrive(target.word);
    } else {
      this.#typed = typed;
      this.#paint();
    }
  }

  /** @param {Extent} word */
  #arrive(word) {
    this.#bench.act(
      (editor) => {
        if (this.#extending && editor.focus) editor.reshapeFocus(union(editor.focus, word));
        else editor.select(word);
      },
      { scroll: false },
    );
  }

  #paint() {
    const { sheet } = this.#bench;
    const lanes = new Lanes();
    const hints = this.#targets.flatMap(({ code, word }) => {
      const [box] = sheet.boxes(word);
      if (!box || !code.startsWith(this.#typed)) return [];
      const width = code.length * LETTER_PIXELS + 4;
      const left = (box.left + box.right - width) / 2;
      const lane = lanes.reserve({ left, right: left + width, top: box.top });
      const hint = element(
        "kbd",
        { "data-start": String(word.start) },
        code.slice(this.#typed.length).toUpperCase(),
      );
      return place(hint, { left, width, top: box.bottom + lane * HINT_PIXELS });
    });
    this.#layer.replaceChildren(...hints);
  }
}
