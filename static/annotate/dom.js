/** Finding and making elements. Text always goes in as text, never as markup. */

/**
 * @template {HTMLElement} [Kind=HTMLElement]
 * @param {string} id
 * @param {new () => Kind} [kind]
 * @returns {Kind}
 */
export function byId(id, kind) {
  const found = document.getElementById(id);
  if (!(found instanceof (kind ?? HTMLElement))) throw new Error(`The page lacks #${id}.`);
  return /** @type {Kind} */ (found);
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string>} attributes
 * @param {(Node | string)[]} children
 */
export function element(tag, attributes = {}, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

/**
 * @param {string} text
 * @param {() => void} act
 */
export function button(text, act) {
  const made = element("button", { type: "button" }, text);
  made.addEventListener("click", act);
  return made;
}

/**
 * Position an element within the sheet of text.
 * @param {HTMLElement} target
 * @param {Partial<Record<"left" | "top" | "width" | "height", number>>} box
 */
export function place(target, box) {
  for (const [side, pixels] of Object.entries(box)) target.style.setProperty(side, `${pixels}px`);
  return target;
}

/** @type {WeakMap<HTMLElement, string>} */
const shownContent = new WeakMap();

/**
 * Rebuild an element's children only when what they show has changed, which keeps the keyboard's focus in
 * place and spares screen readers a repeat.
 * @param {HTMLElement} target
 * @param {unknown} content
 * @param {() => (Node | string)[]} build
 */
export function fill(target, content, build) {
  const signature = JSON.stringify(content);
  if (shownContent.get(target) === signature) return;
  shownContent.set(target, signature);
  target.replaceChildren(...build());
}
