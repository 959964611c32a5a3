/** Stacking things under a line of text so that none covers another. */

import { sameLine } from "./sheet.js";

/** @typedef {{left: number, right: number, top: number}} Stretch */

export class Lanes {
  /** @type {{top: number, lanes: Stretch[][]}[]} */
  #lines = [];

  /**
   * Reserve a stretch in the free lane nearest to its line, and give that lane's number, from 0.
   * @param {Stretch} stretch
   */
  reserve(stretch) {
    let line = this.#lines.find((known) => sameLine(known, stretch));
    if (!line) {
      line = { top: stretch.top, lanes: [] };
      this.#lines.push(line);
    }
    /** @param {Stretch} other */
    const clearOf = (other) => other.right <= stretch.left + 0.5 || stretch.right <= other.left + 0.5;
    const free = line.lanes.findIndex((lane) => lane.every(clearOf));
    if (free < 0) return line.lanes.push([stretch]) - 1;
    line.lanes[free].push(stretch);
    return free;
  }
}
