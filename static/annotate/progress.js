/** The project's progress. The server counts rows for it, so it is asked seldom and never waited for. */

import { byId, element, fill } from "./dom.js";

/**
 * @import {Api} from "./api.js"
 * @import {Progress} from "./types.js"
 */

const SHORTEST_GAP_MS = 2000;
const BUSY_GAP_MS = 4000;
const QUIET_GAP_MS = 30_000;

/** @param {Progress} progress */
function show({ documents, reviewed, mine, activity }) {
  const [done, all, own] = [reviewed, documents, mine].map((count) => count.toLocaleString("en"));
  Object.assign(byId("progress-bar"), { max: Math.max(1, documents), value: reviewed });
  byId("progress-counts").textContent = `${done} of ${all} reviewed · ${own} by you`;
  fill(byId("progress-notes"), activity, () =>
    activity.map(({ level, text, progress }) =>
      element("li", { class: level }, progress === null ? text : `${text} (${Math.round(progress * 100)}%)`),
    ),
  );
}

export class ProgressPanel {
  /** @type {Progress | null} Null from the time that it is known to be out of date. */
  latest = null;
  #api;
  #onChange;
  #askedAt = -Infinity;
  #timer = 0;

  /**
   * @param {Api} api
   * @param {() => void} onChange
   */
  constructor(api, onChange) {
    this.#api = api;
    this.#onChange = onChange;
    document.addEventListener("visibilitychange", () => document.hidden || this.refresh());
  }

  /** Ask again, at once if the person is waiting for the answer. */
  refresh({ urgent = false } = {}) {
    this.latest = null;
    this.#askIn(urgent ? 0 : this.#askedAt + SHORTEST_GAP_MS - performance.now());
  }

  /** @param {number} milliseconds */
  #askIn(milliseconds) {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#ask(), Math.max(0, milliseconds));
  }

  async #ask() {
    const timer = this.#timer;
    this.#askedAt = performance.now();
    const progress = await this.#api.progress().catch(() => null);
    if (progress) show(progress);
    // Something changed while this answer was on its way, and another call is due.
    if (timer !== this.#timer) return;
    this.latest = progress;
    this.#onChange();
    const busy = !progress || progress.activity.some((item) => item.progress !== null);
    if (!document.hidden) this.#askIn(busy ? BUSY_GAP_MS : QUIET_GAP_MS);
  }
}
