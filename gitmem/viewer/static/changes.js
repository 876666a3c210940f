// Sends changes. Each is bound to its memory when it is asked for, and all are made in that order.

const TOAST_SECONDS = 12;
const waiting = new Set(); // the changes that have no answer yet

// Toasts

let toastTimer;

function toast(...nodes) {
  one("#toasts").replaceChildren(...nodes);
  clearTimeout(toastTimer);
  const expire = () => (one("#toasts").matches(":hover, :focus-within") ? toast(...nodes) : one("#toasts").replaceChildren());
  if (!one("#toasts .warning")) toastTimer = setTimeout(expire, TOAST_SECONDS * 1000);
}

function complain(message, className = "toast failed") {
  toast(Object.assign(document.createElement("div"), { className, textContent: message }));
}

// Questions

// Shows what the server asks in a dialog. Gives the form that agrees, or nothing.
function ask(question) {
  const dialog = one("#ask");
  dialog.replaceChildren(question);
  dialog.showModal();
  one("[data-cancel]", dialog).focus();
  return new Promise((answer) => {
    dialog.onclose = () => answer(null);
    dialog.onclick = (event) => {
      const pressed = event.target.closest("button, [data-cancel]");
      if (!pressed) return;
      event.preventDefault();
      answer(pressed.form);
      dialog.close();
    };
  });
}

// The queue of changes

function markLeaving() {
  const leaving = new Set([...waiting].flatMap((change) => change.leaving));
  for (const row of all("[data-row]")) row.classList.toggle("leaving", leaving.has(row.id));
  one("main").ariaBusy = waiting.size ? "true" : null;
}

// Gives the page that follows the change, or nothing if the user thought better of it.
async function post(url, fields) {
  fields.set("back", (location.pathname.slice(1) || "memories") + location.search);
  const page = await fetchPage(url, { method: "POST", body: fields });
  if (!one("#question", page)) return page;
  const agreed = await ask(one("#question", page));
  return agreed && post(url, new URLSearchParams(new FormData(agreed)));
}

function enqueue(change, send) {
  waiting.add(change);
  markLeaving();
  inTurn(async () => {
    let page;
    try {
      page = change.isDropped ? null : await send();
    } finally {
      waiting.delete(change);
      // An undo that was meant for this change must not take back the one before it.
      const undo = [...waiting][0];
      if (undo?.isUndo && !change.isUndo && !(page && one("#toasts form", page))) undo.isDropped = true;
      markLeaving();
      if (!page && !waiting.size && change.row) goTo(document.getElementById(change.row));
    }
    if (!page) return;
    if (change.editor) closeEditor(change.editor);
    if (one("#toasts > *", page)) toast(...one("#toasts", page).children);
    show(page);
  });
}

function change(form, button) {
  const url = button?.getAttribute("formaction") ?? form.getAttribute("action");
  const fields = new URLSearchParams(new FormData(form));
  const key = `${url} ${fields}`;
  if ([...waiting].at(-1)?.key === key) return; // a second click
  const [row, editor] = [form.closest("[data-row]"), form.closest(".editor")];
  const rows = form.matches("#several") ? ticked().map((box) => box.closest("[data-row]")) : [row];
  const leaving = form.matches("[data-leaves]") ? rows : [];
  const focused = focusedRow();
  enqueue({ key, editor, row: row?.id, leaving: leaving.map((each) => each.id) }, () =>
    post(url, fields).catch((error) => (editor ? reopen(editor, error) : Promise.reject(error))),
  );
  if (form.matches("#several")) tickAll(false);
  // The focus moves on at once, so that the next key means the same however slow the answer is.
  if (leaving.includes(focused)) goTo(successorsOf(focused)[0] ?? focused);
  else if (editor && row) row.focus({ preventScroll: true });
}

// After a refused save, the editor keeps what was typed, and now stands on what the memory says today.
async function reopen(editor, error) {
  await load(false);
  const was = editor.newer && one("[name=was]", editor.newer);
  if (was) one("[name=was]", editor).value = was.value;
  setTimeout(openEditor, 0, editor);
  throw error;
}

// What to undo is read in its turn, when the changes before it are on the stack.
function undoLatest() {
  enqueue({ isUndo: true, leaving: [] }, () => {
    const form = one("#latest form");
    return form ? post(form.action, new URLSearchParams(new FormData(form))) : complain("There is nothing to undo.", "toast");
  });
}

document.addEventListener("submit", (event) => {
  const form = event.target;
  if ((form.method !== "post" && !form.matches("[data-instant]")) || form.closest("main #question")) return;
  event.preventDefault();
  form.method === "post" ? change(form, event.submitter) : filter(form);
});

document.addEventListener("click", (event) => {
  const link = event.target.closest("a[href^='/']");
  // The second half of a double click would hit the row that has moved up.
  if (event.detail > 1 && event.target.closest("[data-row] button")) event.preventDefault();
  else if (event.target.closest("[data-dismiss]")) toast();
  else if (link && waiting.size && !link.closest("dialog") && !(event.ctrlKey || event.metaKey || event.shiftKey)) {
    event.preventDefault();
    inTurn(() => location.assign(link.getAttribute("href")));
  }
});

addEventListener("beforeunload", (event) => waiting.size && event.preventDefault());

document.addEventListener("DOMContentLoaded", () => {
  toast(...one("#toasts").children);
  one("#examine")?.requestSubmit();
});
