/** Noticing whether the person is at work: it runs the document's clock and keeps their leases. */

/**
 * @import {Api} from "./api.js"
 * @import {Workbench} from "./workbench.js"
 */

const RENEWAL_MS = 60_000;

/**
 * @param {Workbench} bench
 * @param {Api} api
 */
export function watchPresence(bench, api) {
  let renewedAt = Date.now();
  const noteInput = () => {
    bench.editor?.clock.tick();
    if (!bench.editor || Date.now() - renewedAt < RENEWAL_MS) return;
    renewedAt = Date.now();
    // A failure costs nothing: a review is stored even after its lease has lapsed.
    api.renewLeases().catch(() => null);
  };
  const noteAbsence = () => bench.editor?.clock.stop();

  for (const input of ["keydown", "pointerdown", "pointermove", "wheel"]) {
    document.addEventListener(input, noteInput, { capture: true, passive: true });
  }
  window.addEventListener("focus", noteInput);
  window.addEventListener("blur", noteAbsence);
  document.addEventListener("visibilitychange", () => (document.hidden ? noteAbsence() : noteInput()));
}
