// Keeps the page current: the queue of requests, filters, live events, and swapping in newer parts.

// One request at a time, in order, so that an old answer never replaces a newer one.
let queue = Promise.resolve();
let isRefreshWaiting = false;
let shownUrl = "";
let focusTakenAt = 0; // when an update last took the focused row away

function inTurn(work) {
  queue = queue.then(work).catch((error) => complain(error.message));
  return queue;
}

async function fetchPage(url, options) {
  const response = await fetch(url, options).catch(() => {
    throw new Error("The viewer has stopped. Run gitmem ui again.");
  });
  const text = await response.text();
  const page = new DOMParser().parseFromString(text, "text/html");
  if (!response.ok) throw new Error(one("#failure", page)?.textContent ?? text);
  return page;
}

// Shows a newer version of the page, and keeps all that the reader has opened, ticked, typed or scrolled to.
function show(page) {
  const active = document.activeElement;
  const row = focusedRow();
  const successors = row ? successorsOf(row) : [];
  const inView = rowsThatStay()
    .map((each) => [each, each.getBoundingClientRect()])
    .filter(([, box]) => box.bottom > 0 && box.top < innerHeight);
  const wasOpen = all("main details[id]:not(.editor)").map((details) => [details.id, details.open]);
  const wasTicked = new Set(ticked().map((box) => box.value));

  for (const part of all("[data-part]")) replacePart(part, page);

  for (const [id, open] of wasOpen) document.getElementById(id)?.toggleAttribute("open", open);
  for (const box of all("[data-tick]")) box.checked = wasTicked.has(box.value);
  document.body.dataset.version = page.body.dataset.version;
  localiseTimes();
  countTicked();
  markLeaving();

  // A row that went to another group has gone from where the reader is.
  const stillThere = (old) => [document.getElementById(old.id)].find((now) => now?.dataset.group === old.dataset.group && now);
  const [anchor, box] = inView.find(([old]) => stillThere(old)) ?? [];
  if (anchor && scrollY) scrollBy(0, stillThere(anchor).getBoundingClientRect().top - box.top);
  if (active.isConnected) return active.focus({ preventScroll: true });
  if (!row) return all("a").find((link) => link.href === active.href)?.focus({ preventScroll: true });
  if (stillThere(row)) return stillThere(row).focus({ preventScroll: true });
  const next = successors.map(stillThere).find(Boolean);
  if (next) focusTakenAt = Date.now();
  goTo(next ?? document.getElementById(row.id));
}

function replacePart(part, page) {
  const newer = one(`[data-part="${part.dataset.part}"]`, page);
  if (!newer || part.matches("select:focus") || part.closest("#switcher[open]")) return;
  for (const editor of all(".editor[open]", part)) {
    editor.newer = page.getElementById(editor.id);
    editor.newer?.replaceWith(editor);
  }
  const chosen = part.value;
  part.replaceChildren(...newer.childNodes);
  if (part.matches("select")) part.value = chosen;
}

async function load(mustShow) {
  const url = location.href.split("#")[0];
  const page = await fetchPage(url);
  const wouldLoseTyping = all("[data-part] .editor[open]").some((editor) => !page.getElementById(editor.id));
  if (mustShow || !wouldLoseTyping) show(page);
  shownUrl = url;
}

function refresh() {
  if (isRefreshWaiting) return;
  isRefreshWaiting = true;
  inTurn(async () => {
    isRefreshWaiting = false;
    const isFiltered = location.href.split("#")[0] !== shownUrl;
    if (isFiltered || (latestVersion && latestVersion !== document.body.dataset.version)) await load(isFiltered);
  });
}

// Filters

function filter(form) {
  if (!form.checkValidity()) return; // a year that is half typed
  one(".toast.failed")?.remove();
  const given = new URLSearchParams([...new FormData(form)].filter(([, value]) => value));
  for (const day of all("input[type=date]", form).filter((input) => input.value)) {
    const minutes = -new Date(`${day.value}T12:00`).getTimezoneOffset();
    given.set(`${day.name}_zone`, (minutes < 0 ? "-" : "+") + new Date(Math.abs(minutes) * 60_000).toISOString().slice(11, 16));
  }
  history.replaceState(null, "", `${form.action}?${given}`);
  refresh();
}

let typingTimer;
document.addEventListener("input", ({ target }) => {
  if (!target.form?.matches("[data-instant]")) return;
  const rival = target.checked && target.form.elements[target.dataset.excludes];
  if (rival) rival.checked = false;
  clearTimeout(typingTimer);
  typingTimer = setTimeout(filter, 90, target.form);
});

// Live events

let events;
let latestVersion;

function listen() {
  // A browser keeps only six connections to a host, so a hidden tab gives its own up.
  events?.close();
  if (document.hidden || !document.body.dataset.events || one("#failure, main #question")) return;
  const live = one("#live");
  events = new EventSource(document.body.dataset.events);
  events.onmessage = (event) => {
    const state = JSON.parse(event.data);
    live.textContent = state.summary;
    live.className = state.pending || state.paused ? "live busy" : "live on";
    live.title = Object.entries(state.kinds).map(([kind, number]) => `${number} × ${kind}`).join("\n");
    latestVersion = state.version + state.outlook;
    refresh();
  };
  events.onerror = () => {
    live.textContent = "Not connected";
    live.className = "live off";
  };
}

document.addEventListener("DOMContentLoaded", () => (shownUrl = location.href.split("#")[0]));
document.addEventListener("visibilitychange", listen);
addEventListener("pageshow", listen);
