/** Where a viewer gets a PDF's pages from. Offsets count UTF-16 units once they have passed through here. */

import { converters } from "../annotate/offsets.js";

/**
 * @import {Extent} from "../annotate/types.js"
 * @typedef {Extent & {box: number[]}} Word Its left, top, right and bottom, as shares of the page.
 * @typedef {Extent & {number: number, width: number, height: number, reading: string}} Page
 *
 * @typedef {object} Source
 * @property {Page[]} pages
 * @property {(page: Page) => Promise<Word[]>} words
 * @property {(page: Page, width: number, signal: AbortSignal) => Promise<Blob>} picture
 */

/**
 * Rejects with the server's own message.
 * @param {string} url
 * @param {RequestInit} options
 */
export async function ask(url, options = {}) {
  const token = document.querySelector('meta[name="csrf-token"]')?.getAttribute("content") ?? "";
  const response = await fetch(url, { headers: { "X-CSRF-Token": token }, ...options }).catch(() => {
    throw new Error("The server can't be reached. Try again.");
  });
  if (response.ok) return response;
  const answer = await response.json().catch(() => null);
  throw new Error(answer?.error?.message ?? `The server answered ${response.status}.`);
}

/**
 * @param {string} api
 * @param {{document: number, text: string}} stored
 * @returns {Promise<Source>}
 */
export async function storedSource(api, stored) {
  const url = `${api}/documents/${stored.document}/pages`;
  const { toUnits } = converters(stored.text);
  return {
    pages: toUnits((await (await ask(url)).json()).pages),
    words: async ({ number }) => toUnits((await (await ask(`${url}/${number}`)).json()).words),
    picture: async ({ number }, width, signal) =>
      (await ask(`${url}/${number}/image?width=${width}`, { signal })).blob(),
  };
}

/**
 * The server keeps nothing of a file that is only tried, so each page's request carries it.
 * @param {string} api
 * @param {File} file
 * @param {{text: string, pages: (Page & {words: Word[]})[]}} read
 * @returns {Source}
 */
export function triedSource(api, file, { text, pages }) {
  const { toUnits } = converters(text);
  return {
    pages: toUnits(pages),
    words: async ({ number }) => toUnits(pages[number - 1].words),
    picture: async ({ number }, width, signal) =>
      (
        await ask(`${api}/predict/pages/${number}?width=${width}`, { method: "POST", body: file, signal })
      ).blob(),
  };
}
