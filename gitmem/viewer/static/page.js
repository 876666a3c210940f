// The page as it stands: its theme, its times, and where the reader is.
// The server joins this file, updates.js, changes.js and keys.js into one script. Every page works without it.
"use strict";

const root = document.documentElement;
const one = (selector, within = document) => within.querySelector(selector);
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const focusedRow = () => document.activeElement?.closest("[data-row]");
const rowsThatStay = () => all("[data-row]:not(.leaving)");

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

// Focus

function goTo(item) {
  item?.focus({ preventScroll: true });
  item?.scrollIntoView({ block: item.offsetHeight > innerHeight ? "start" : "nearest" });
}

// The other rows of its kind, in the order in which they would take its place: those after it, then those before.
function successorsOf(row) {
  const rows = all("[data-row]").filter((each) => each.dataset.row === row.dataset.row);
  const at = rows.indexOf(row);
  return [...rows.slice(at + 1), ...rows.slice(0, at).reverse()].filter((each) => !each.matches(".leaving"));
}

// A chat that was opened from a search shows the paragraph with most of the words.
function showBestMatch() {
  const variety = (block) => new Set(all("mark", block).map((mark) => mark.textContent.toLowerCase())).size;
  const blocks = all(".turn:target :is(p, li, h4, td, pre, .step code):has(mark)");
  const [best] = blocks.sort((first, second) => variety(second) - variety(first));
  if (best && one("mark", best).getBoundingClientRect().bottom > innerHeight) one("mark", best).scrollIntoView({ block: "center" });
}

// Editors

function openEditor(editor) {
  editor.open = true;
  const text = one("textarea", editor);
  text.focus();
  text.setSelectionRange(text.value.length, text.value.length);
}

// An open editor outlives updates of the page, which leave its `newer` self with it.
function closeEditor(editor) {
  const hadFocus = editor.contains(document.activeElement);
  const closed = editor.newer ?? editor;
  editor.open = false;
  one("form", editor).reset();
  if (editor.newer) editor.replaceWith(closed);
  if (hadFocus) (closed.closest("[data-row]") ?? one("summary", closed)).focus({ preventScroll: true });
}

// Ticked rows

const ticked = () => all("[data-tick]:checked");

function countTicked() {
  const bar = one("#several");
  if (!bar) return;
  const number = ticked().length;
  one("output", bar).value = number ? `${number} selected` : "Select all";
  for (const button of all("button", bar)) button.disabled = !number;
  Object.assign(one("#tick-all"), { checked: number > 0, indeterminate: number > 0 && number < all("[data-tick]").length });
}

function tickAll(isTicked) {
  for (const box of all("[data-tick]")) box.checked = isTicked && !box.closest(".leaving");
  countTicked();
}

document.addEventListener("change", ({ target }) => (target.matches("#tick-all") ? tickAll(target.checked) : countTicked()));

document.addEventListener("click", (event) => {
  const { target } = event;
  if (!target.closest("#switcher")) one("#switcher")?.removeAttribute("open");
  if (target.closest("#theme")) switchTheme();
  if (target.closest("#show-keys")) one("#keys").showModal();
  if (target.matches("dialog")) target.close();
  const editor = target.closest(".editor > summary")?.parentElement;
  if (editor) {
    event.preventDefault();
    editor.open ? closeEditor(editor) : openEditor(editor);
  }
});

// The graph

for (const type of ["mouseover", "focusin"]) {
  document.addEventListener(type, (event) => {
    const name = event.target.closest?.("[data-node]")?.dataset.node;
    for (const part of all(".link, .node")) part.classList.toggle("lit", Object.values(part.dataset).includes(name));
  });
}

document.addEventListener("DOMContentLoaded", () => {
  localiseTimes();
  countTicked();
});
addEventListener("load", () => requestAnimationFrame(showBestMatch));
