// Keeps a project's page current. It polls the small activity fragment, and fetches the whole
// page again only when that says something has changed.

export {};

const POLL_MILLISECONDS = 1000;

/** @param {string} url */
async function fetchPage(url) {
  const response = await fetch(url);
  if (!response.ok) throw new Error(response.statusText);
  return new DOMParser().parseFromString(await response.text(), "text/html");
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

async function poll() {
  // While the server is away the page stays as it is, and the next poll tries again.
  if (!document.hidden) await refresh().catch(() => undefined);
  setTimeout(poll, POLL_MILLISECONDS);
}

setTimeout(poll, POLL_MILLISECONDS);
