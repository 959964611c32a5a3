/** Calls to the server, and what their failures mean. */

import { viewFromServer } from "./offsets.js";

/** @import {Progress, Review, View} from "./types.js" */

const TIMEOUT_MS = 20_000;

export class ApiError extends Error {
  /**
   * @param {number} status 0 if no answer came
   * @param {string} code
   * @param {string} message
   */
  constructor(status, code, message) {
    super(message);
    this.status = status;
    this.code = code;
  }

  /** Whether the same call may work later. */
  get temporary() {
    return [0, 401, 408, 429].includes(this.status) || this.status >= 500 || this.code === "csrf";
  }
}

/**
 * Whether the server understood a call and said no.
 * @param {unknown} error
 * @returns {error is ApiError & {temporary: false}}
 */
export const isRefusal = (error) => error instanceof ApiError && !error.temporary;

export class Api {
  #prefix;
  #user;
  /** @type {string | null} Dropped when the sign-in is in doubt, so that the next call checks it. */
  #token;

  /**
   * @param {string} prefix
   * @param {{id: number, name: string}} user
   * @param {string} token
   */
  constructor(prefix, user, token) {
    this.#prefix = prefix;
    this.#user = user;
    this.#token = token;
  }

  /**
   * @param {number[]} exclude
   * @param {boolean} skipped
   * @returns {Promise<View | null>}
   */
  async next(exclude, skipped) {
    const view = await this.#call("/next", { exclude, skipped });
    return view && viewFromServer(view);
  }

  /** @param {number} document */
  async open(document) {
    return viewFromServer(await this.#call(`/documents/${document}/open`, {}));
  }

  /**
   * @param {Review} review
   * @param {string} key
   * @returns {Promise<{revision: number}>}
   */
  review(review, key) {
    return this.#call("/reviews", { ...review, key });
  }

  renewLeases() {
    return this.#call("/leases", {});
  }

  /** @returns {Promise<Progress>} */
  progress() {
    return this.#call("/progress");
  }

  /**
   * @param {string} text
   * @returns {Promise<{decisions: {label: string, accepted: number, rejected: number}[]}>}
   */
  phrase(text) {
    return this.#call(`/phrases?${new URLSearchParams({ text })}`);
  }

  /**
   * @param {string} path
   * @param {object} [body]
   * @returns {Promise<any>}
   */
  async #call(path, body) {
    const checkedJustNow = this.#token === null;
    this.#token ??= await this.#currentToken();
    try {
      return await request(this.#prefix + path, this.#token, body);
    } catch (error) {
      if (!(error instanceof ApiError && error.temporary)) throw error;
      this.#token = null;
      if (error.code === "csrf" && !checkedJustNow) return this.#call(path, body);
      throw error;
    }
  }

  /** Work must never be sent under the name of someone who signed in here meanwhile. */
  async #currentToken() {
    const session = await request(this.#prefix.replace(/projects\/[^/]+$/, "session"), "");
    if (session.user.id === this.#user.id) return String(session.csrf_token);
    throw new ApiError(
      401,
      "other_user",
      `This browser is now signed in as ${session.user.name}, not ${this.#user.name}.`,
    );
  }
}

/**
 * @param {string} url
 * @param {string} token
 * @param {object} [body]
 */
async function request(url, token, body) {
  const response = await fetch(url, {
    method: body ? "POST" : "GET",
    headers: { "Content-Type": "application/json", "X-CSRF-Token": token },
    body: body && JSON.stringify(body),
    signal: AbortSignal.timeout(TIMEOUT_MS),
  }).catch(() => null);
  if (response?.status === 204) return null;
  const answer = await response?.json().catch(() => null);
  if (response?.ok && answer) return answer;
  // A success that isn't JSON was cut short, or came from a proxy's own page.
  if (!response || response.ok) throw new ApiError(0, "unreachable", "The server can’t be reached.");
  const { code = "unknown", message = `The server answered with status ${response.status}.` } =
    answer?.error ?? {};
  throw new ApiError(response.status, code, message);
}
