/** Routing key presses and button clicks to commands, and leaving to the browser what is its own. */

import { keyName } from "./keys.js";

/**
 * @import {Command} from "./commands.js"
 * @import {Jump} from "./jump.js"
 * @import {Workbench} from "./workbench.js"
 */

const PASSED_WHILE_JUMPING = ["Shift", "CapsLock", "PageUp", "PageDown", "Home", "End"];

/** @param {KeyboardEvent} event */
function chord(event) {
  const name = keyName(event);
  // Which of these need Shift or AltGr depends on the layout.
  if (/^[\d?/]$/.test(name) && !event.metaKey && event.ctrlKey === event.altKey) return name;
  const modifiers = [
    (event.ctrlKey || event.metaKey) && "Control",
    event.altKey && "Alt",
    event.shiftKey && "Shift",
  ];
  return [...modifiers.filter(Boolean), name].join("+");
}

/**
 * @param {KeyboardEvent} event
 * @param {Workbench} bench
 */
function belongsToBrowser({ key, target }, bench) {
  if (!(target instanceof Element) || target.closest("dialog[open]")) return true;
  // Once Esc has dropped the focus, Tab leaves the text, so the keyboard is never trapped in it.
  if (key === "Tab")
    return target !== bench.scroller || !bench.editor?.focus || bench.editor.marks.length === 0;
  if (key.startsWith("Arrow")) return target.closest("aside") !== null;
  return (key === "Enter" || key === " ") && target.matches("a, button, summary");
}

/**
 * @param {Command[]} commands
 * @param {Workbench} bench
 * @param {Jump} jump
 */
export function watchControls(commands, bench, jump) {
  document.addEventListener("keydown", (event) => {
    // A held Enter would otherwise go on pressing whichever button has the focus.
    if (event.repeat && event.key === "Enter") return event.preventDefault();
    if (event.defaultPrevented) return;
    if (jump.active && !event.ctrlKey && !event.metaKey) {
      if (PASSED_WHILE_JUMPING.includes(event.key)) return;
      event.preventDefault();
      if (!event.repeat) jump.type(keyName(event));
      return;
    }
    const pressed = chord(event);
    const command = commands.find(({ keys }) => keys.includes(pressed));
    if (!command || belongsToBrowser(event, bench)) return;
    event.preventDefault();
    if (event.repeat && !command.repeats) return;
    bench.takeFocus();
    command.run();
  });

  document.addEventListener("click", (event) => {
    const source = event.target instanceof Element && event.target.closest("button[data-command]");
    if (!(source instanceof HTMLElement)) return;
    jump.stop();
    // Handing the keyboard back to the text keeps Enter meaning "accept".
    bench.takeFocus();
    // The second half of a double click would submit a document unread.
    if (event.detail > 1 && "submits" in source.dataset) return;
    commands.find(({ name }) => name === source.dataset.command)?.run();
  });

  document.addEventListener("copy", (event) => {
    const { editor } = bench;
    if (!editor?.focus || document.activeElement !== bench.scroller || String(getSelection())) return;
    event.clipboardData?.setData("text/plain", editor.words.phrase(editor.focus));
    event.preventDefault();
  });
}
