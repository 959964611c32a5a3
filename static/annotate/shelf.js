/** Records that outlive the page. Each has its own storage key, so that tabs can't overwrite each other's. */

/** @template Item */
export class Shelf {
  #prefix;
  /** @type {Map<string, Item>} What the browser's storage would not take. */
  #overflow = new Map();

  /** @param {string} name */
  constructor(name) {
    this.#prefix = `spanloop:${name}:`;
  }

  /** Whether closing the page would lose something. */
  get atRisk() {
    return this.#overflow.size > 0;
  }

  /**
   * @param {string | number} key
   * @param {Item} item
   */
  put(key, item) {
    try {
      localStorage.setItem(this.#prefix + key, JSON.stringify(item));
      this.#overflow.delete(this.#prefix + key);
    } catch {
      this.remove(key);
      this.#overflow.set(this.#prefix + key, item);
    }
  }

  /** @param {string | number} key */
  get(key) {
    return this.#read(this.#prefix + key);
  }

  /** @returns {Item[]} */
  all() {
    const stored = ifAllowed(() => Object.keys(localStorage)) ?? [];
    const keys = new Set([...stored.filter((key) => key.startsWith(this.#prefix)), ...this.#overflow.keys()]);
    return [...keys].flatMap((key) => this.#read(key) ?? []);
  }

  /** @param {string | number} key */
  remove(key) {
    this.#overflow.delete(this.#prefix + key);
    ifAllowed(() => localStorage.removeItem(this.#prefix + key));
  }

  /**
   * @param {string} key
   * @returns {Item | null}
   */
  #read(key) {
    return this.#overflow.get(key) ?? ifAllowed(() => JSON.parse(localStorage.getItem(key) ?? "null"));
  }
}

/**
 * A browser that is set to keep nothing throws at any use of its storage.
 * @template Result
 * @param {() => Result} useStorage
 */
function ifAllowed(useStorage) {
  try {
    return useStorage();
  } catch {
    return null;
  }
}
