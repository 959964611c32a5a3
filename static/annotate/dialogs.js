/** The flag dialog, and the ways of closing that all dialogs share. */

import { byId } from "./dom.js";
import { keyName } from "./keys.js";

/** @import {Queue} from "./queue.js" */

/**
 * @param {Queue} queue
 * @returns {() => void} opens the flag dialog
 */
export function watchDialogs(queue) {
  for (const dialog of document.querySelectorAll("dialog")) {
    dialog.addEventListener("click", ({ target }) => {
      if (target instanceof Element && target.closest("[data-closes]")) dialog.close();
    });
  }
  const help = byId("help", HTMLDialogElement);
  help.addEventListener("keydown", (event) => {
    if (keyName(event) !== "?" || event.repeat) return;
    event.preventDefault();
    help.close();
  });

  const flag = byId("flag", HTMLDialogElement);
  const form = byId("flag-form", HTMLFormElement);
  const comment = byId("flag-comment", HTMLTextAreaElement);
  let flagged = queue.current;
  comment.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    form.requestSubmit();
  });
  form.addEventListener("submit", ({ submitter }) => {
    const status = submitter?.id === "accept-with-comment" ? "done" : "flagged";
    if (flagged === queue.current) queue.submit(status, comment.value.trim());
  });
  return () => {
    if (!queue.current) return;
    // Closing the dialog to look at the text again keeps what was typed.
    if (flagged !== queue.current) comment.value = "";
    flagged = queue.current;
    flag.showModal();
  };
}
