/** The annotation screen: builds its parts and connects them. */

import { Api } from "./api.js";
import { listCommands } from "./commands.js";
import { watchControls } from "./controls.js";
import { watchDialogs } from "./dialogs.js";
import { byId } from "./dom.js";
import { Jump } from "./jump.js";
import { LabelChooser } from "./labels.js";
import { showNotices, showVacancy } from "./notices.js";
import { watchPointer } from "./pointer.js";
import { watchPresence } from "./presence.js";
import { ProgressPanel } from "./progress.js";
import { Queue } from "./queue.js";
import { Sidebar } from "./sidebar.js";
import { showValues, watchValues } from "./values.js";
import { Workbench } from "./workbench.js";

const { api: prefix = "", userId, userName = "", signIn = "" } = byId("annotate").dataset;
const token = document.querySelector('meta[name="csrf-token"]')?.getAttribute("content") ?? "";

const api = new Api(prefix, { id: Number(userId), name: userName }, token);
const bench = new Workbench(render);
const jump = new Jump(bench);
const labels = new LabelChooser(bench);
const sidebar = new Sidebar(api);
const progress = new ProgressPanel(api, () => showVacancy(queue, progress.latest));
const queue = new Queue(api, `${userId}:${prefix}`, {
  changed() {
    if (queue.current !== bench.editor) jump.stop();
    bench.show(queue.current);
  },
  saved: () => progress.refresh({ urgent: !queue.current }),
  say: (message) => bench.say(message),
});

function render() {
  const { editor } = bench;
  if (editor) queue.drafts.save(editor);
  labels.render();
  showValues(editor);
  sidebar.render(editor);
  showNotices(queue, signIn);
  showVacancy(queue, progress.latest);
  const available = {
    accept: editor,
    skip: editor,
    flag: editor,
    "find-label": editor,
    undo: editor?.canUndo,
    redo: editor?.canRedo,
    back: queue.canGoBack,
    forward: queue.visiting,
    remove: editor?.focus && editor.markAround(editor.focus),
    confirm: !editor?.focusedMark?.confirmed,
  };
  for (const [name, enabled] of Object.entries(available)) {
    document.querySelector(`[data-command="${name}"]`)?.toggleAttribute("disabled", !enabled);
  }
}

/** The document asked for in the address. It is taken out, so that a reload later doesn't return to it. */
function takeRequestedDocument() {
  const requested = new URLSearchParams(location.search).get("document") ?? "";
  history.replaceState(null, "", location.pathname);
  return /^\d+$/.test(requested) ? Number(requested) : undefined;
}

watchControls(listCommands({ bench, queue, jump, labels, askToFlag: watchDialogs(queue) }), bench, jump);
watchPointer(bench);
watchValues(bench);
watchPresence(bench, api);
for (const hope of ["online", "focus"]) window.addEventListener(hope, () => queue.resume());
window.addEventListener("beforeunload", (event) => queue.atRisk && event.preventDefault());

queue.start(takeRequestedDocument());
progress.refresh();
