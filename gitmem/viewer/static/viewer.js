// Every page is complete without this. It adds instant filters, changes in place, live updates and keys.
"use strict";

const root = document.documentElement;
const one = (selector, within = document) => within.querySelector(selector);
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const TOAST_SECONDS = 12;

root.classList.add("scripted");

// Theme

try {
  root.dataset.theme = localStorage.theme ?? "";
} catch {
  // Storage is blocked, so the system's theme stands.
}

function switchTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const wanted = (root.dataset.theme || system) === "dark" ? "light" : "dark";
  localStorage.theme = root.dataset.theme = wanted === system ? "" : wanted;
}

// Times

function localiseTimes() {
  for (const time of all("time")) {
    const moment = new Date(time.dateTime);
    if (isNaN(moment)) continue;
    const year = moment.getFullYear() === new Date().getFullYear() ? undefined : "numeric";
    const parts = { year, month: "short", day: "numeric", hour: "numeric", minute: "2-digit" };
    time.textContent = moment.toLocaleString(undefined, parts);
    time.title = moment.toLocaleString(undefined, { dateStyle: "full", timeStyle: "long" });
  }
}

// Replacing the page's parts with newer ones

async function fetchPage(url, options) {
  const response = await fetch(url, options).catch(() => {
    throw new Error("The viewer has stopped. Run gitmem ui again.");
  });
  const text = await response.text();
  const page = new DOMParser().parseFromString(text, "text/html");
  if (!response.ok) throw new Error(one("#failure", page)?.textContent ?? text);
  return page;
}

function show(page) {
  const row = document.activeElement.closest("[data-row]");
  const place = all("[data-row]").indexOf(row);
  const unfolded = all("main details").map((details, at) => [details.id || at, details.open]);
  for (const part of all("[data-part]")) {
    const newer = one(`[data-part="${part.dataset.part}"]`, page);
    if (!newer || part.matches("select:focus") || part.closest("#switcher[open]")) continue;
    // An open form stays as it is, with what was typed in it.
    const typing = document.activeElement;
    for (const editor of all(".editor[open]", part)) page.getElementById(editor.id)?.replaceWith(editor);
    const chosen = part.value;
    part.replaceChildren(...newer.childNodes);
    if (chosen) part.value = chosen;
    if (typing.closest(".editor[open]")) typing.focus({ preventScroll: true });
  }
  const wasOpen = new Map(unfolded);
  all("main details").forEach((details, at) => {
    if (!details.matches(".editor, .whole")) details.open ||= wasOpen.get(details.id || at);
  });
  if (row && document.activeElement === document.body) {
    const rows = all("[data-row]");
    (document.getElementById(row.id) ?? rows[place] ?? rows.at(-1))?.focus({ preventScroll: true });
  }
  document.body.dataset.version = page.body.dataset.version;
  localiseTimes();
}

// One request at a time, in order, so that an old answer never replaces a newer one.
let queue = Promise.resolve();
let isRefreshWaiting = false;
let shownUrl = "";

function inTurn(work) {
  queue = queue.then(work).catch((error) => complain(error.message));
  return queue;
}

function refresh(isNeeded) {
  if (isRefreshWaiting) return;
  isRefreshWaiting = true;
  inTurn(async () => {
    isRefreshWaiting = false;
    const url = location.href.split("#")[0];
    if (url === shownUrl && !isNeeded()) return;
    const page = await fetchPage(url);
    const wouldLoseTyping = all("[data-part] .editor[open]").some((editor) => !page.getElementById(editor.id));
    if (url !== shownUrl || !wouldLoseTyping) show(page);
    shownUrl = url;
  });
}

// Toasts

let toastTimer;

function toast(...nodes) {
  one("#toasts").replaceChildren(...nodes);
  clearTimeout(toastTimer);
  const expire = () => (one("#toasts").matches(":hover, :focus-within") ? toast(...nodes) : one("#toasts").replaceChildren());
  toastTimer = setTimeout(expire, TOAST_SECONDS * 1000);
}

function complain(message) {
  toast(Object.assign(document.createElement("div"), { className: "toast failed", textContent: message }));
}

// Forms

function filter(form) {
  one(".toast.failed")?.remove();
  const given = [...new FormData(form)].filter(([, value]) => value);
  history.replaceState(null, "", `${form.action}?${new URLSearchParams(given)}`);
  refresh(() => false);
}

async function change(form) {
  if (form.ariaBusy) return;
  form.ariaBusy = "true";
  const fields = new URLSearchParams(new FormData(form));
  fields.set("back", (location.pathname.slice(1) || "memories") + location.search);
  await inTurn(async () => {
    const page = await fetchPage(form.action, { method: "POST", body: fields });
    closeEditor(form.closest(".editor"));
    toast(...one("#toasts", page).children);
    show(page);
  });
  form.ariaBusy = null;
}

function closeEditor(editor) {
  if (!editor) return;
  editor.open = false;
  one("form", editor).reset();
  (editor.closest("[data-row]") ?? one("summary", editor)).focus({ preventScroll: true });
}

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (form.method !== "post" && !form.matches("[data-instant]")) return;
  event.preventDefault();
  form.method === "post" ? change(form) : filter(form);
});

let typingTimer;
document.addEventListener("input", (event) => {
  const form = event.target.closest("[data-instant]");
  clearTimeout(typingTimer);
  if (form) typingTimer = setTimeout(filter, 90, form);
});

document.addEventListener("click", (event) => {
  if (!event.target.closest("#switcher")) one("#switcher")?.removeAttribute("open");
  if (event.target.closest("#theme")) switchTheme();
  if (event.target.closest("#show-keys")) one("#keys").showModal();
  if (event.target.id === "keys") one("#keys").close();
  const editor = event.target.closest(".editor > summary")?.parentElement;
  if (editor && !editor.open) {
    event.preventDefault();
    editor.open = true;
    const text = one("textarea", editor);
    text.focus();
    text.setSelectionRange(text.value.length, text.value.length);
  }
});

// The graph

for (const type of ["mouseover", "focusin"]) {
  document.addEventListener(type, (event) => {
    const name = event.target.closest?.("[data-node]")?.dataset.node;
    for (const part of all(".link, .node")) part.classList.toggle("lit", Object.values(part.dataset).includes(name));
  });
}

// Live updates

let events;
let latestVersion;

function listen() {
  // A browser keeps only six connections to a host, so a hidden tab gives its own up.
  events?.close();
  if (document.hidden || !document.body.dataset.events || one("#failure")) return;
  const live = one("#live");
  events = new EventSource(document.body.dataset.events);
  events.onmessage = (event) => {
    const state = JSON.parse(event.data);
    live.textContent = state.summary;
    live.className = state.pending ? "live busy" : "live on";
    live.title = Object.entries(state.kinds).map(([kind, number]) => `${number} × ${kind}`).join("\n");
    latestVersion = state.version;
    const isBehind = () => latestVersion !== document.body.dataset.version;
    if (isBehind()) refresh(isBehind);
  };
  events.onerror = () => {
    live.textContent = "Not connected";
    live.className = "live off";
  };
}

// Keys

function step(items, current, by) {
  const inView = items.findIndex((item) => item.getBoundingClientRect().bottom > 0);
  const next = items[items.includes(current) ? items.indexOf(current) + by : inView];
  next?.focus({ preventScroll: true });
  next?.scrollIntoView({ block: next.offsetHeight > innerHeight ? "start" : "nearest" });
}

function moveBy(by) {
  const current = document.activeElement;
  if (one("#switcher[open]")) step(all("#switcher a"), current, by);
  else step(all("[data-row]"), current.closest("[data-row]"), by);
}

function openSwitcher() {
  one("#switcher").open = true;
  one('#switcher [aria-current="true"]').focus();
}

function cancel(target) {
  if (target.closest("#switcher")) one("#switcher summary").focus();
  else if (target.closest(".editor")) closeEditor(target.closest(".editor"));
  else target.blur();
  one("#switcher")?.removeAttribute("open");
}

const KEYS = {
  j: () => moveBy(1),
  k: () => moveBy(-1),
  "]": () => one("a[rel=next]")?.click(),
  "[": () => one("a[rel=prev]")?.click(),
  "/": () => (one("input[type=search]") ? one("input[type=search]").select() : one("[data-go=s]").click()),
  "?": () => one("#keys").showModal(),
  n: () => one("#add summary")?.click(),
  u: () => one("#toasts button")?.click(),
  t: switchTheme,
};
let goUntil = 0;

function actionFor({ key, target, shiftKey }) {
  if (key === "Escape") return () => cancel(target);
  if (key === "Enter" && !shiftKey && target.matches(".editor textarea")) return () => target.form.requestSubmit();
  const isInList = target.matches("[data-row]:not(.turn), #switcher a");
  if (key === "ArrowDown" && (isInList || target.type === "search")) return KEYS.j;
  if (key === "ArrowUp" && isInList) return KEYS.k;
  if (target.matches("input, textarea, select")) return null;
  if (Date.now() < goUntil) {
    goUntil = 0;
    return key === "p" ? openSwitcher : () => all("[data-go]").find((link) => link.dataset.go === key)?.click();
  }
  if (key === "g") return () => (goUntil = Date.now() + 1500);
  if (key === "Enter") return target.matches("[data-row]") ? () => one("[data-open]", target)?.click() : null;
  const row = target.closest("[data-row]") ?? one(".memory.large");
  const button = row && all("[data-key]", row).find((each) => each.dataset.key === key);
  return button ? () => button.click() : KEYS[key];
}

document.addEventListener("keydown", (event) => {
  const isShortcutOfTheBrowser = (event.ctrlKey || event.metaKey || event.altKey) && !event.getModifierState("AltGraph");
  if (event.isComposing || one("#keys[open]") || (isShortcutOfTheBrowser && event.key !== "Enter")) return;
  const action = actionFor(event);
  if (!action) return;
  event.preventDefault();
  // A key that is held down moves, but does not forget one memory after another.
  if (!event.repeat || action === KEYS.j || action === KEYS.k) action();
});

document.addEventListener("DOMContentLoaded", () => {
  shownUrl = location.href.split("#")[0];
  localiseTimes();
  toast(...one("#toasts").children);
});
document.addEventListener("visibilitychange", listen);
addEventListener("pageshow", listen);
