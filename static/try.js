// The Try it page: a PDF or a text goes in, and the model's answers stand beside it.

import { button, byId, element } from "./annotate/dom.js";
import { overlap } from "./annotate/extents.js";
import { converters } from "./annotate/offsets.js";
import { counted, percent } from "./annotate/wording.js";
import { DocumentPane } from "./pdf/pane.js";
import { ask, triedSource } from "./pdf/source.js";

/**
 * @import {Extent, Span} from "./annotate/types.js"
 * @import {Highlight} from "./pdf/viewer.js"
 * @typedef {Extent & {value: string | null, text: string | null, confidence: number}} Shown
 */

const { api = "", labels: labelList = "[]", mostBytes } = byId("try").dataset;
const labels = JSON.parse(labelList);
const picker = byId("file", HTMLInputElement);
const pane = new DocumentPane();
let latest = 0;

/** @param {File} file */
async function tryFile(file) {
  const { name } = file;
  const turn = ++latest;
  for (const id of ["failure", "answers", "shown"]) byId(id).hidden = true;
  for (const id of ["warnings", "summary"]) byId(id).replaceChildren();
  byId("working").hidden = false;
  try {
    if (file.size > Number(mostBytes))
      throw new Error(`${name} is over ${Number(mostBytes) / 2 ** 20} MB. Use spanloop predict.`);
    const query = new URLSearchParams({ name, ...(file.type === "text/plain" && { format: "text" }) });
    const read = await (await ask(`${api}/predict/file?${query}`, { method: "POST", body: file })).json();
    if (turn === latest) show(file, read);
  } catch (error) {
    if (turn !== latest) return;
    byId("failure").textContent = error instanceof Error ? error.message : String(error);
    byId("failure").hidden = false;
  }
  if (turn === latest) byId("working").hidden = true;
}

/**
 * @param {File} file
 * @param {any} read
 */
function show(file, read) {
  const { toUnits } = converters(read.text);
  /** @type {(Span & Record<string, unknown>)[]} */
  const spans = toUnits(read.spans);
  /** @type {[string, Shown[]][]} */
  const answers = Object.entries(read.fields).map(([name, shown]) => [name, toUnits(shown)]);
  const answered = answers.flatMap(([label, shown]) =>
    shown
      .filter((each) => each.text)
      .map(({ start, end }) => ({
        start,
        end,
        label,
        hue: hueOf(label),
        confirmed: !read.unsure.includes(label),
      })),
  );
  const others = spans
    .filter((span) => !answered.some((each) => overlap(each, span)))
    .map((span) => ({ start: span.start, end: span.end, label: titleOf(span), hue: hueOf(span.label) }));
  const highlights = [...answered, ...others];

  byId("shown").hidden = false;
  pane.paint([], null);
  pane.show(file.name, read.text, read.pages.length ? Promise.resolve(triedSource(api, file, read)) : null);
  pane.paint(highlights, answered[0] ?? null);
  byId("warnings").append(
    ...read.warnings.map((/** @type {string} */ text) => element("p", { class: "notice warning" }, text)),
  );
  byId("summary").textContent = answers.length
    ? `The answers of model ${read.model}:`
    : `Model ${read.model} found ${counted(spans.length, "span")}.`;
  byId("answers").hidden = !answers.length;
  byId("answers")
    .querySelector("tbody")
    ?.replaceChildren(
      ...answers.flatMap(([name, shown]) => rows(name, shown, read.unsure.includes(name), highlights)),
    );
}

/** @type {(label: string) => number} */
const hueOf = (label) => Math.max(labels.indexOf(label), 0);

/**
 * Its label, then the value of each attribute.
 * @param {Span & Record<string, unknown>} span
 */
function titleOf(span) {
  const attributes = Object.keys(span).filter((key) => `${key}_confidence` in span);
  return [span.label, ...attributes.map((key) => span[key])].join(" · ");
}

/**
 * @param {string} name
 * @param {Shown[]} shown
 * @param {boolean} unsure
 * @param {Highlight[]} highlights
 */
function rows(name, shown, unsure, highlights) {
  const heading = element(
    "th",
    { scope: "row", rowspan: String(shown.length) },
    element("span", { class: `swatch hue-${hueOf(name) % 12}` }),
    " ",
    element("bdi", {}, name),
    " ",
    unsure ? element("span", { class: "badge" }, "unsure") : "",
  );
  return shown.map((each, index) => {
    const answer = element("td", { dir: "auto" });
    if (each.value === null) answer.append(element("span", { class: "muted" }, "Not present"));
    else {
      const link = button(each.value, () => pane.paint(highlights, each));
      link.className = "link";
      answer.append(
        link,
        each.text && each.text !== each.value ? element("div", { class: "muted" }, each.text) : "",
      );
    }
    const confidence = element("td", { class: "number" }, percent(each.confidence));
    return element("tr", {}, index ? "" : heading, answer, confidence);
  });
}

picker.addEventListener("change", () => picker.files?.[0] && tryFile(picker.files[0]));
byId("given").addEventListener("submit", (event) => {
  event.preventDefault();
  picker.value = "";
  tryFile(new File([byId("pasted", HTMLTextAreaElement).value], "Your text", { type: "text/plain" }));
});
for (const kind of /** @type {const} */ (["dragover", "dragleave", "drop"])) {
  document.addEventListener(kind, (event) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    byId("given").classList.toggle("receiving", kind === "dragover");
    if (kind === "drop" && event.dataTransfer.files[0]) tryFile(event.dataTransfer.files[0]);
  });
}
