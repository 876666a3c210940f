// The keyboard.

const SETTLING_MILLISECONDS = 500; // a key that comes so soon after the focused row went was meant for that row

function step(items, current, by) {
  // The first key goes to the page's list, and not to the open steps above its filters.
  const inView = items.findIndex((item) => item.getBoundingClientRect().bottom > 0 && !item.closest("[data-part=overview]"));
  goTo(items[items.includes(current) ? items.indexOf(current) + by : Math.max(inView, 0)]);
}

function moveBy(by) {
  if (one("#switcher[open]")) step(all("#switcher a"), document.activeElement, by);
  else step(all("[data-row]").filter((row) => row === focusedRow() || !row.matches(".leaving")), focusedRow(), by);
}

function tick() {
  const box = focusedRow() && one("[data-tick]", focusedRow());
  if (!box) return;
  box.click();
  moveBy(1);
}

function openSwitcher() {
  one("#switcher").open = true;
  one('#switcher [aria-current="true"]').focus();
}

function cancel(target) {
  if (target.closest("#switcher")) one("#switcher summary").focus();
  else if (target.closest(".editor[open]")) closeEditor(target.closest(".editor"));
  else if (ticked().length) tickAll(false);
  else target.blur();
  one("#switcher")?.removeAttribute("open");
  refresh(); // an open editor may have held an update back
}

const KEYS = {
  j: () => moveBy(1),
  k: () => moveBy(-1),
  x: tick,
  a: () => tickAll(!ticked().length),
  "]": () => one("a[rel=next]")?.click(),
  "[": () => one("a[rel=prev]")?.click(),
  "/": () => (one("input[type=search]") ? one("input[type=search]").select() : one("[data-go=s]").click()),
  "?": () => one("#keys").showModal(),
  g: () => root.classList.add("going"),
  n: () => one("#add summary")?.click(),
  u: undoLatest,
  t: switchTheme,
};

// After `g`, the next key names a page, however late it comes. It never acts on a row.
function goBy(key) {
  root.classList.remove("going");
  key === "p" ? openSwitcher() : all("[data-go]").find((link) => link.dataset.go === key)?.click();
}

function actionFor({ key, target, shiftKey }) {
  const isTyping = target.matches("input:not([type=checkbox]), textarea, select");
  if (root.matches(".going") && !isTyping) return () => goBy(key);
  if (key === "Escape") return () => cancel(target);
  if (key === "Enter" && !shiftKey && target.matches(".editor textarea")) return () => target.form.requestSubmit();
  const isInList = target.matches("[data-row]:not(.turn), #switcher a");
  if (key === "ArrowDown" && (isInList || target.type === "search")) return KEYS.j;
  if (key === "ArrowUp" && isInList) return KEYS.k;
  if (isTyping) return null;
  if (key === "Enter") return target.matches("[data-row]") ? () => one("[data-open]", target)?.click() : null;
  const within = ticked().length ? one("#several") : (focusedRow() ?? one(".memory.large"));
  const button = within && all("[data-key]", within).find((each) => each.dataset.key === key);
  if (!button) return KEYS[key];
  return () => {
    const { top, bottom } = within.getBoundingClientRect();
    if (bottom < 0 || top > innerHeight) goTo(within); // nothing changes unseen
    else if (Date.now() - focusTakenAt > SETTLING_MILLISECONDS) button.click();
  };
}

document.addEventListener("keydown", (event) => {
  const isShortcutOfTheBrowser = (event.ctrlKey || event.metaKey || event.altKey) && !event.getModifierState("AltGraph");
  if (event.isComposing || (isShortcutOfTheBrowser && event.key !== "Enter")) return;
  if (one("#ask[open]") && event.key === "y") one("#ask button").click();
  const action = !one("dialog[open]") && actionFor(event);
  if (!action) return;
  event.preventDefault();
  if (action === KEYS.j || action === KEYS.k) focusTakenAt = 0;
  // A key that is held down moves, but does not forget one memory after another.
  if (!event.repeat || action === KEYS.j || action === KEYS.k) action();
});

addEventListener("pointerdown", () => root.classList.remove("going"));
