/** Pages beside the text of the annotation screen, which loads this when it first meets a PDF. */

import { byId, element } from "../annotate/dom.js";
import { storedSource } from "./source.js";
import { Viewer } from "./viewer.js";

/**
 * @import {Extent, Mark, View} from "../annotate/types.js"
 * @typedef {object} Desk
 * @property {View} view
 * @property {Mark[]} marks
 * @property {Extent | null} focus
 * @property {Extent} inView
 * @property {(word: Extent) => void} pick
 */

const screen = byId("annotate");
const section = element("section", { id: "pages", "aria-label": "The PDF" });
const viewer = new Viewer(section, (word) => desk?.pick(word));
screen.prepend(section);

/** @type {Desk | null} */
let desk = null;

/** @param {Desk | null} next */
export function showPages(next) {
  const before = desk;
  desk = next?.view.pages ? next : null;
  section.hidden = !desk;
  screen.classList.toggle("with-pages", Boolean(desk));
  if (desk?.view.document !== before?.view.document) open();
  if (!desk) return;
  const { view, marks, focus, inView } = desk;
  viewer.paint(
    marks.map(({ start, end, label, confirmed }) => ({
      start,
      end,
      label,
      confirmed,
      hue: view.labels.indexOf(label),
    })),
    focus,
  );
  if (focus && focus.start !== before?.focus?.start) viewer.reveal(focus);
  else if (inView.start !== before?.inView.start) follow();
}

/** The pages keep up with the text as it scrolls. */
function follow() {
  if (!desk) return;
  const { focus, inView } = desk;
  viewer.reveal(focus && inView.start <= focus.start && focus.start < inView.end ? focus : inView);
}

async function open() {
  viewer.show(null);
  if (!desk) return;
  const { view } = desk;
  try {
    const source = await storedSource(screen.dataset.api ?? "", view);
    if (desk?.view.document !== view.document) return;
    viewer.show(source);
    follow();
  } catch (error) {
    if (desk?.view.document === view.document) viewer.fail(error);
  }
}
