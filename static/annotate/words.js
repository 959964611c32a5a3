/** Cutting a text into the words that selections snap to. */

import { countLeading, extentOf, overlap } from "./extents.js";

/** @import {Extent} from "./types.js" */

// A dictionary finds the words of these scripts.
const BY_DICTIONARY = String.raw`\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}`;
// In these, dictionaries cut names badly, so each character is a word, as it is for the model.
const BY_CHARACTER = String.raw`\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}ー`;
const LETTER = String.raw`(?![${BY_DICTIONARY}${BY_CHARACTER}])[\p{L}\p{Nd}]`;
// What must stay with the character before: accents, skin tones, flag tags, joiners and joined emoji.
const TAIL = String.raw`(?:[\p{M}\p{EMod}\u{e0020}-\u{e007f}\u00ad\u200c]|\u200d\p{ExtPict}?)*`;
const WORD = new RegExp(
  String.raw`(?:${LETTER}${TAIL})+|((?:[${BY_DICTIONARY}]${TAIL})+)|\p{RI}{2}|[^\s\p{Cc}\p{Cf}]${TAIL}`,
  "gu",
);

/** @type {(piece: string, offset: number, granularity: "word" | "grapheme") => Extent[]} */
function segment(piece, offset, granularity) {
  return Array.from(new Intl.Segmenter(undefined, { granularity }).segment(piece), (part) => ({
    start: offset + part.index,
    end: offset + part.index + part.segment.length,
  }));
}

export class Words {
  /** @type {Extent[]} */
  all = [];

  /** @param {string} text */
  constructor(text) {
    this.text = text;
    for (const { 0: word, 1: unspaced, index: start } of text.matchAll(WORD)) {
      if (unspaced) for (const part of segment(word, start, "word")) this.all.push(part);
      else this.all.push({ start, end: start + word.length });
    }
  }

  /** @param {Extent} extent */
  phrase({ start, end }) {
    return this.text.slice(start, end);
  }

  /**
   * The words that an extent touches, and as many neighbours as asked for on either side.
   * @param {Extent} extent
   */
  touching({ start, end }, neighbours = 0) {
    const first = countLeading(this.all, (word) => word.end <= start);
    const beyond = countLeading(this.all, (word) => word.start < end);
    return this.all.slice(Math.max(0, first - neighbours), beyond + neighbours);
  }

  /**
   * A word's characters as a reader sees them: a joined emoji or an accented letter is one.
   * @param {Extent} word
   */
  characters(word) {
    return segment(this.phrase(word), word.start, "grapheme");
  }

  /**
   * The extent with one edge moved by a word or a character, or undefined if there is no room.
   * @param {Extent} extent
   * @param {"start" | "end"} edge
   * @param {number} direction 1 for later in the text, -1 for earlier
   * @param {boolean} byCharacter
   * @returns {Extent | undefined}
   */
  moveEdge({ start, end }, edge, direction, byCharacter) {
    const from = edge === "start" ? start : end;
    const words = this.touching({ start: from, end: from }, 2);
    const units = byCharacter ? words.flatMap((word) => this.characters(word)) : words;
    const stops = units.map((unit) => unit[edge]);
    const to = direction > 0 ? stops.find((stop) => stop > from) : stops.findLast((stop) => stop < from);
    if (to === undefined) return undefined;
    const moved = { start, end, [edge]: to };
    return moved.start < moved.end ? moved : undefined;
  }

  /**
   * The extent, then every other place where its phrase stands as whole words, in the same case, however it is spaced.
   * @param {Extent} extent
   * @returns {Extent[]}
   */
  occurrences(extent) {
    const literal = this.phrase(extent).replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
    const pattern = new RegExp(literal.replace(/\s+/g, "\\s+"), "y");
    const found = [];
    let taken = 0;
    for (const { start } of this.all) {
      pattern.lastIndex = start;
      if (start < taken || !pattern.test(this.text)) continue;
      const match = { start, end: pattern.lastIndex };
      if (overlap(match, extent) || this.touching(match).at(-1)?.end !== match.end) continue;
      found.push(match);
      taken = match.end;
    }
    return [extentOf(extent), ...found];
  }
}
