// Fetches the page again, and changes in place what differs in each element that has data-live.

const every = 3000;
const button = document.getElementById("live");
const stale = document.getElementById("stale");
let timer, request, paused = false;

const key = (node) => node.dataset?.key ?? node.getAttribute?.("id") ?? "";
const same = (a, b) => a.nodeName === b.nodeName && key(a) === key(b);

// What the visitor is working with stays, even when the server no longer lists it.
function inUse(node) {
  return node.contains(document.activeElement) || selected(node) || node.querySelector?.("input:checked");
}

function selected(node) {
  const selection = getSelection();
  return !selection.isCollapsed && selection.containsNode(node, true);
}

function update(old, fresh) {
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.data !== fresh.data && !selected(old)) old.data = fresh.data;
    return;
  }
  if (old.isEqualNode(fresh) || old.matches("input:not([type=hidden]), textarea, select")) return;
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === "open" || value === old.getAttribute(name)) continue;
    if (value === null) old.removeAttribute(name);
    else old.setAttribute(name, value);
  }
  // Rows must not move under a pointer that is about to click.
  if (!old.matches("tbody:has(:is(a, button, input):hover)")) updateChildren(old, fresh);
}

// No node is ever moved, since that would cost it the focus.
function updateChildren(parent, fresh) {
  let next = parent.firstChild;
  const dropUntil = (end) => {
    while (next !== end) {
      const node = next;
      next = node.nextSibling;
      if (!inUse(node)) node.remove();
    }
  };
  for (const child of [...fresh.childNodes]) {
    let match = next;
    while (match && key(child) && !same(match, child)) match = match.nextSibling;
    if (match && same(match, child)) {
      dropUntil(match);
      next = match.nextSibling;
      update(match, child);
    } else if (!key(child) || ![...parent.children].some((kept) => same(kept, child))) {
      parent.insertBefore(child, next);
    }
  }
  dropUntil(null);
}

// Space between rows would pair up with other space, and push the rows apart.
function trim(root) {
  for (const list of root.querySelectorAll("tbody, ol, [data-live]")) {
    for (const node of [...list.childNodes]) if (node.nodeType === Node.TEXT_NODE && !node.data.trim()) node.remove();
  }
}

function show(state, why = "") {
  button.textContent = button.dataset.state = state;
  stale.hidden = !why;
  if (stale.textContent !== why) stale.textContent = why;
}

async function refresh() {
  const { signal } = (request = new AbortController());
  const began = performance.now();
  try {
    const response = await fetch(location.href, { headers: { "X-Refresh": "1" }, signal: AbortSignal.any([signal, AbortSignal.timeout(30000)]) });
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    if (!response.ok || response.redirected) {
      const cause = page.querySelector("h1")?.textContent ?? `The server answered ${response.status}`;
      show("Stale", `${cause}. What you see may be out of date: reload the page for more.`);
    } else {
      trim(page);
      for (const region of document.querySelectorAll("[data-live]")) {
        const fresh = page.getElementById(region.id);
        if (fresh) update(region, fresh);
      }
      show("Live");
    }
  } catch {
    if (signal.aborted) return;
    show("Stale", "The server does not answer. What you see may be out of date.");
  }
  // A slow server is asked less often.
  schedule(Math.max(every, 10 * (performance.now() - began)));
}

function schedule(wait) {
  clearTimeout(timer);
  request?.abort();
  if (!paused && !document.hidden) timer = setTimeout(refresh, Math.min(wait, 30000));
}

button.addEventListener("click", () => {
  paused = !paused;
  show(paused ? "Paused" : "Live");
  schedule(0);
});
document.addEventListener("visibilitychange", () => schedule(0));
button.hidden = false;
trim(document);
schedule(every);
