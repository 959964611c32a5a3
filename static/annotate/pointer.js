/** Drawing, selecting and resizing with a mouse, a pen or a finger. */

import { extentOf, union } from "./extents.js";

/**
 * @import {Editor} from "./editor.js"
 * @import {Extent} from "./types.js"
 * @import {Workbench} from "./workbench.js"
 * @typedef {object} Press
 * @property {PointerEvent} down
 * @property {Editor} editor
 * @property {ReturnType<Workbench["overlay"]["spanOf"]>} tagged the span or ghost whose tag was pressed
 * @property {boolean} onRemove
 * @property {"start" | "end" | undefined} edge the focus's edge whose handle was pressed
 * @property {Extent | undefined} word
 * @property {Extent | undefined} character
 */

// A hand shakes by a few pixels in a click, and a finger by more.
const MOUSE_SLACK = 4;
const TOUCH_SLACK = 10;

/**
 * Some desktops take Alt and a drag to move the window, so Shift does the same.
 * @param {MouseEvent} event
 */
const byCharacter = (event) => event.altKey || event.shiftKey;

/** @param {Workbench} bench */
export function watchPointer(bench) {
  const { scroller, sheet } = bench;
  /** @type {Press | null} */
  let press = null;
  let pressedText = false;

  scroller.addEventListener("pointerdown", (down) => {
    const { target } = down;
    if (down.button !== 0 || !down.isPrimary || !bench.editor) return;
    // The scroller itself is hit only on its scroll bar.
    if (!(target instanceof HTMLElement) || target === scroller) return;
    press = {
      down,
      editor: bench.editor,
      tagged: bench.overlay.spanOf(target),
      onRemove: target.matches(".remove"),
      edge: /** @type {Press["edge"]} */ (target.dataset.edge),
      word: sheet.under(down, false)?.extent,
      character: sheet.under(down, true)?.extent,
    };
    pressedText = !press.tagged;
    // Repainting replaces the pressed element, so the events must go to one that stays.
    scroller.setPointerCapture(down.pointerId);
  });

  scroller.addEventListener("pointermove", (event) => {
    if (press?.down.pointerId !== event.pointerId || press.editor !== bench.editor || press.tagged) return;
    const distance = Math.hypot(event.clientX - press.down.clientX, event.clientY - press.down.clientY);
    if (!bench.preview && distance < (event.pointerType === "mouse" ? MOUSE_SLACK : TOUCH_SLACK)) return;
    const reached = sheet.under(event, byCharacter(event))?.extent;
    const extent = reached && draggedExtent(press, reached, byCharacter(event));
    if (!extent) return;
    bench.preview = { extent, resized: press.edge ? press.editor.focusedMark : null };
    const frame = scroller.getBoundingClientRect();
    if (event.clientY < frame.top || event.clientY > frame.bottom) sheet.reveal(reached);
    bench.paint();
  });

  scroller.addEventListener("pointerup", (event) => {
    if (press?.down.pointerId !== event.pointerId) return;
    const [ended, { preview }] = [press, bench];
    press = bench.preview = null;
    if (ended.editor !== bench.editor) return;
    bench.act(
      (editor) => {
        if (!preview) click(bench, ended);
        else if (preview.resized) editor.resize(preview.resized, preview.extent);
        else if (ended.edge) editor.select(preview.extent);
        else draw(bench, editor, preview.extent);
      },
      { scroll: false },
    );
  });

  const cancel = () => {
    press = bench.preview = null;
    bench.paint();
  };
  scroller.addEventListener("pointercancel", cancel);
  scroller.addEventListener("keydown", (event) => event.key === "Escape" && press && cancel());

  scroller.addEventListener("dblclick", (event) => {
    const hit = sheet.under(event, byCharacter(event));
    if (hit?.exact && pressedText) bench.act((editor) => draw(bench, editor, hit.extent), { scroll: false });
  });
}

/**
 * @param {Press} press
 * @param {Extent} reached
 * @param {boolean} fine
 */
function draggedExtent({ edge, editor, word, character }, reached, fine) {
  if (edge && editor.focus) {
    const extent = { ...extentOf(editor.focus), [edge]: reached[edge] };
    return extent.start < extent.end ? extent : undefined;
  }
  const anchor = fine ? character : word;
  return anchor && union(anchor, reached);
}

/**
 * @param {Workbench} bench
 * @param {Editor} editor
 * @param {Extent} extent
 */
function draw(bench, editor, extent) {
  editor.label(extent, bench.label);
  // So that a click on a label now chooses it for the next span, and leaves this one alone.
  editor.focusChosen = false;
}

/**
 * @param {Workbench} bench
 * @param {Press} press
 */
function click(bench, { down, editor, tagged, onRemove, edge, character }) {
  if (tagged && "key" in tagged) editor.take(tagged);
  else if (tagged && onRemove) {
    editor.remove(tagged);
    editor.select(null);
  } else if (tagged) editor.select(tagged);
  else if (!edge) {
    const hit = bench.sheet.under(down, byCharacter(down));
    editor.select(hit?.exact ? (editor.markAround(character ?? hit.extent) ?? hit.extent) : null);
  }
}
