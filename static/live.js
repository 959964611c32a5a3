// Keeps a project's page current. It polls the small activity fragment, and fetches the whole
// page again only when that says something has changed.

export {};

const POLL_MILLISECONDS = 1000;
const FAILURES_WORTH_TELLING = 2;
const UNREACHABLE = "The server can’t be reached. This page will catch up when it is back.";
const OUT_OF_DATE = "This page can’t be kept up to date. Reload it to see why.";

let failures = 0;

/** The server answered, and said why it can't help. */
class Unavailable extends Error {}

/** @param {string} url */
async function fetchPage(url) {
  const response = await fetch(url);
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  if (response.ok) return page;
  const cause = response.status === 503 && page.querySelector("[role=alert]")?.textContent;
  if (cause) throw new Unavailable(cause);
  // From 502 on, a proxy answers in the server's place.
  throw response.status < 502 ? new Unavailable(OUT_OF_DATE) : new Error(response.statusText);
}

/**
 * Changes only what differs, so a button keeps its focus and is still there when the click lands.
 * @param {Element} shown
 * @param {Element} fresh
 */
function update(shown, fresh) {
  if (shown.isEqualNode(fresh) || (shown instanceof HTMLInputElement && shown.name === "csrf_token")) return;
  const alike = shown.tagName === fresh.tagName && shown.childNodes.length === fresh.childNodes.length;
  if (!alike) {
    shown.replaceWith(fresh);
    return;
  }
  for (const name of new Set([...shown.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (value !== null) shown.setAttribute(name, value);
    else if (name !== "open") shown.removeAttribute(name);
  }
  const freshChildren = [...fresh.childNodes];
  [...shown.childNodes].forEach((child, index) => {
    const other = freshChildren[index];
    if (child instanceof Element && other instanceof Element) update(child, other);
    else if (other && !child.isEqualNode(other)) child.replaceWith(other);
  });
}

async function refresh() {
  const shown = document.getElementById("activity");
  const fresh = (await fetchPage(shown?.dataset.url ?? "")).getElementById("activity");
  if (!shown || !fresh) return;
  if (fresh.dataset.version !== shown.dataset.version) {
    const page = await fetchPage(location.href);
    for (const region of document.querySelectorAll("[data-live]")) {
      const replacement = page.getElementById(region.id);
      if (replacement) update(region, replacement);
    }
  }
  update(shown, fresh);
}

/**
 * The next poll that succeeds takes the notice away.
 * @param {unknown} error
 */
function showFailure(error) {
  const shown = document.getElementById("activity");
  const message = error instanceof Unavailable ? error.message : UNREACHABLE;
  if (!shown || shown.textContent === message) return;
  const notice = document.createElement("div");
  notice.className = "notice warning row";
  notice.role = "status";
  notice.textContent = message;
  shown.replaceChildren(notice);
}

async function poll() {
  try {
    if (!document.hidden) await refresh();
    failures = 0;
  } catch (error) {
    if (++failures >= FAILURES_WORTH_TELLING) showFailure(error);
  }
  setTimeout(poll, POLL_MILLISECONDS);
}

setTimeout(poll, POLL_MILLISECONDS);
