/** Active time: the time between one input and the next, unless the person seems to have left. */

const LONGEST_PAUSE_SECONDS = 45;
// A longer pause began with some reading, of unknown length.
const SECONDS_BEFORE_LEAVING = 5;

export class ActiveClock {
  seconds = 0;
  /** @type {number | null} */
  #lastInput = null;

  /** Note an input. The first one starts the clock. */
  tick(now = performance.now()) {
    if (this.#lastInput !== null) {
      const pause = (now - this.#lastInput) / 1000;
      this.seconds += pause > LONGEST_PAUSE_SECONDS ? SECONDS_BEFORE_LEAVING : pause;
    }
    this.#lastInput = now;
  }

  /** Count nothing more until the next input. */
  stop(now = performance.now()) {
    this.tick(now);
    this.#lastInput = null;
  }
}
