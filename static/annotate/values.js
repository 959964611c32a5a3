/** Setting a span's attributes: the bar under the labels, and what its buttons and their keys do. */

import { lacksValue, valuesWithKeys } from "./attributes.js";
import { byId, element, fill } from "./dom.js";
import { overlap } from "./extents.js";
import { quoted } from "./wording.js";

/**
 * @import {Editor} from "./editor.js"
 * @import {Move} from "./moves.js"
 */

/**
 * Give the focus a value, or take it away if the person gave it that one. Plain words get the current label.
 * @type {(keyOrPosition: string | number) => Move}
 */
export const useValue = (keyOrPosition) => (editor, bench) => {
  const { attributes } = editor.view;
  const chosen = valuesWithKeys(attributes).find(({ key }, position) =>
    [key, position].includes(keyOrPosition),
  );
  if (!chosen) return;
  const area = bench.sheet.inView();
  const lacking = () => editor.marks.filter((mark) => overlap(mark, area) && lacksValue(mark, attributes));
  const focus = bench.focusInView ?? lacking()[0];
  if (!focus) return bench.say("Select a span or some words first.");
  const around = "label" in focus ? focus : editor.markAround(focus);
  const mark = editor.toggleValue(around ?? focus, bench.label, chosen.name, chosen.value);
  bench.say(
    `${quoted(editor.words.phrase(mark))}: ${mark.values?.[chosen.name]?.value ?? `no ${chosen.name}`}.`,
  );
  // So that spans without values take one key each.
  const others = lacksValue(mark, attributes) ? [] : lacking();
  editor.focus = others.find((other) => other.start >= mark.start) ?? others[0] ?? mark;
};

/** @param {Editor | null} editor */
export function showValues(editor) {
  if (!editor) return;
  const { attributes } = editor.view;
  const all = valuesWithKeys(attributes);
  const bar = byId("values");
  bar.hidden = all.length === 0;
  fill(bar, attributes, () =>
    all.flatMap(({ name, value, key }, position) => {
      const shownKey = key?.replace(/.$/, (letter) => letter.toUpperCase());
      const button = element("button", { type: "button", "data-value": String(position) });
      button.append(element("bdi", {}, value), ...(shownKey ? [element("kbd", {}, shownKey)] : []));
      return name === all[position - 1]?.name ? [button] : [element("bdi", { class: "muted" }, name), button];
    }),
  );
  for (const [position, button] of bar.querySelectorAll("button").entries()) {
    const { name, value } = all[position];
    button.ariaPressed = String(editor.focusedMark?.values?.[name]?.value === value);
  }
}

/** @param {import("./workbench.js").Workbench} bench */
export function watchValues(bench) {
  byId("values").addEventListener("click", ({ target }) => {
    const button = target instanceof Element && target.closest("button");
    if (!button) return;
    bench.takeFocus();
    bench.act((editor) => useValue(Number(button.dataset.value))(editor, bench));
  });
}
