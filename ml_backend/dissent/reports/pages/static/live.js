// Keeps each [data-live] part of the page in step with the server, and fills each [data-load] once.
// Pages work without this script; they then just stand still.
const PAUSE_MS = 3000;
const FOCUSABLE = "a, button, input, select, summary, [tabindex]";
const offline = document.getElementById("offline");
const live = [...document.querySelectorAll("[data-live]")];
// CSRF tokens carry a time, so they differ on every load.
const content = (part) => part.innerHTML.replace(/name="csrf_token" value="[^"]*"/g, "");
const shown = new Map(live.map((part) => [part, content(part)]));

async function load(url) {
  const reply = await fetch(url, { signal: AbortSignal.timeout(120000) }).catch(() => null);
  if (!reply) throw new Error("Dissent does not answer.");
  if (reply.redirected) throw new Error("You are logged out: reload the page.");
  const page = new DOMParser().parseFromString(await reply.text(), "text/html");
  if (!reply.ok) throw new Error(page.querySelector("[role=alert]")?.textContent ?? "Dissent does not answer.");
  return page;
}

function isInUse(part) {
  const first = (field) => field.defaultValue ?? (field.querySelector("[selected]") ?? field.options[0])?.value;
  const typed = [...part.querySelectorAll("input, select, textarea")].some((field) => field.value !== first(field));
  const selection = getSelection();
  return typed || (!selection.isCollapsed && part.contains(selection.anchorNode));
}

function replace(part, fresh) {
  const all = (selector) => [...part.querySelectorAll(selector)];
  const name = (node) => `${node.tagName} ${node.getAttribute("href") ?? node.ariaLabel ?? node.textContent}`;
  const focused = part.contains(document.activeElement) && name(document.activeElement);
  const open = all("details").map((details) => details.open);
  const scrolled = all(".scroll").map((box) => box.scrollLeft);
  part.replaceChildren(...fresh.childNodes);
  all("details").forEach((details, i) => (details.open = open[i]));
  all(".scroll").forEach((box, i) => (box.scrollLeft = scrolled[i]));
  all(FOCUSABLE).find((node) => name(node) === focused)?.focus({ preventScroll: true });
}

async function refresh() {
  try {
    if (document.hidden) return;
    const page = await load(location.href);
    for (const part of live) {
      const fresh = page.getElementById(part.id);
      if (fresh && content(fresh) !== shown.get(part) && !isInUse(part)) {
        shown.set(part, content(fresh));
        replace(part, fresh);
      }
    }
    offline.hidden = true;
  } catch (error) {
    offline.textContent = `These figures may be out of date. ${error.message}`;
    offline.hidden = false;
  } finally {
    setTimeout(refresh, PAUSE_MS);
  }
}

if (live.length) setTimeout(refresh, PAUSE_MS);
for (const part of document.querySelectorAll("[data-load]")) {
  load(part.dataset.load).then(
    (page) => part.replaceChildren(...page.getElementById(part.id).childNodes),
    (error) => (part.textContent = error.message),
  );
}
