/** Saying what is waiting, what was refused, and why there is no document. */

import { button, byId, element, fill } from "./dom.js";
import { counted, quoted } from "./wording.js";

/**
 * @import {ApiError} from "./api.js"
 * @import {Letter} from "./outbox.js"
 * @import {Queue} from "./queue.js"
 * @import {Progress} from "./types.js"
 */

/** @type {(level: string, text: string, ...controls: Node[]) => HTMLElement} */
const notice = (level, text, ...controls) =>
  element("div", { class: `notice row ${level}` }, element("span", {}, text), ...controls);

/**
 * @param {Queue} queue
 * @param {ApiError} trouble
 * @param {string} signInUrl
 */
function troubleNotice(queue, trouble, signInUrl) {
  const { waiting } = queue.outbox;
  const cause = trouble.code === "unauthorized" ? "Your sign-in has lapsed." : trouble.message;
  const kept =
    waiting.length > 0 ? ` ${counted(waiting.length, "review")} waiting in this browser will be sent` : "";
  if (trouble.status === 401) {
    const link = element("a", { href: signInUrl, target: "_blank", class: "button" }, "Sign in");
    return notice("warning", `${cause}${kept && `${kept} once you sign in again.`}`, link);
  }
  const controls = [button("Try now", () => queue.resume())];
  // A review that makes the server fail every time must not hold up all the others.
  if (trouble.status === 500 && waiting.length > 0) {
    const setAside = () => {
      queue.outbox.setAside(waiting[0], trouble.message);
      queue.resume();
    };
    controls.push(button("Set the first aside", setAside));
  }
  return notice("warning", `${cause}${kept && `${kept} when it is back.`}`, ...controls);
}

/**
 * @param {Queue} queue
 * @param {Letter} letter
 */
function refusalNotice(queue, letter) {
  const discard = () => {
    queue.outbox.discard(letter);
    queue.resume();
  };
  return notice(
    "error",
    `Your review of ${quoted(letter.name)} was not saved. ${letter.refusal}`,
    button("Open with my spans", () => queue.reopen(letter)),
    button("Discard mine", discard),
  );
}

/**
 * @param {Queue} queue
 * @param {string} signInUrl
 */
export function showNotices(queue, signInUrl) {
  const { trouble, warning, atRisk } = queue;
  const { waiting, refused } = queue.outbox;
  const content = [
    trouble && [trouble.message, waiting.length],
    refused.map(({ key }) => key),
    warning,
    atRisk,
  ];
  fill(byId("notices"), content, () => [
    ...(trouble ? [troubleNotice(queue, trouble, signInUrl)] : []),
    ...refused.map((letter) => refusalNotice(queue, letter)),
    ...(warning ? [notice("warning", warning)] : []),
    ...(atRisk
      ? [
          notice(
            "warning",
            "This browser can’t store your unsent work. Keep this page open until it is sent.",
          ),
        ]
      : []),
  ]);
  // For scripts that drive the page and must know when it has caught up.
  Object.assign(byId("annotate").dataset, { unsent: waiting.length, busy: queue.busy });
}

/**
 * @param {Queue} queue
 * @param {Progress | null} progress
 */
export function showVacancy(queue, progress) {
  byId("vacancy").hidden = queue.current !== null;
  const { title, text, skipped } = explainVacancy(queue, progress);
  fill(byId("vacancy"), [title, text, skipped], () => [
    ...(title ? [element("h2", {}, title)] : []),
    element("p", {}, text),
    ...(skipped
      ? [button(`Review ${counted(skipped, "skipped document")}`, () => queue.revisitSkipped())]
      : []),
  ]);
}

/** @type {(queue: Queue, progress: Progress | null) => {title?: string, text: string, skipped?: number}} */
function explainVacancy({ trouble, exhausted }, progress) {
  if (trouble) return { title: "Waiting for the server", text: "The next document will appear by itself." };
  if (!exhausted || !progress) return { text: "Loading…" };
  const text = progress.empty ?? "New documents will appear here by themselves.";
  return { title: "Nothing to review", text, skipped: progress.skipped };
}
