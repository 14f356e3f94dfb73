// Dialogs. The browser keeps the focus inside one, and gives it back afterwards.
//
// A dialog belongs to the page that opened it. It cannot be left while its action is under way, since that would go on all
// the same, and it asks before it drops what was typed.
import { button, field, h } from "./dom.js";

const SLOW_MS = 500;

// For each open dialog, oldest first, whether it holds work that is not saved.
const unsavedIn = new Map();

const isBusy = (dialog) => dialog.querySelector("form[aria-busy=true]") != null;
const isLogin = (dialog) => dialog.classList.contains("login");
const openDialogs = () => [...unsavedIn.keys()].filter((dialog) => dialog.open);
const holdsWork = (dialog) => !isLogin(dialog) && (isBusy(dialog) || unsavedIn.get(dialog)());

export function openDialog(title, body, kind, hasUnsaved = () => false) {
  function onclose() {
    unsavedIn.delete(dialog);
    dialog.remove();
  }
  function oncancel(event) {
    event.preventDefault();
    leave(dialog);
  }
  const dialog = h("dialog", { class: kind, "aria-label": title, onclose, oncancel }, h("h2", null, title), body);
  unsavedIn.set(dialog, hasUnsaved);
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

// Closes the dialog if it may be closed, and then calls `goOn`.
export function leave(dialog, goOn) {
  if (isLogin(dialog) || isBusy(dialog)) return;
  function close() {
    dialog.close();
    goOn?.();
  }
  if (!unsavedIn.get(dialog)()) return close();
  const keep = button("Keep editing", () => question.close(), "primary");
  const discard = button("Discard", () => {
    question.close();
    close();
  });
  const question = openDialog("Discard your edit?", [
    h("p", null, "It has not been saved."),
    h("div", { class: "actions" }, keep, discard),
  ]);
}

// A browser lets a page refuse only one cancel event in a row, so the key must not cause any.
document.addEventListener("keydown", (event) => {
  const top = openDialogs().at(-1);
  if (event.key !== "Escape" || event.isComposing || !top) return;
  event.preventDefault();
  leave(top);
});

// This runs before the listener that shows the new page, since that one's module imports this one.
addEventListener("hashchange", (event) => {
  const working = openDialogs().find(holdsWork);
  for (const dialog of openDialogs()) if (dialog !== working) leave(dialog);
  if (!working) return;
  event.stopImmediatePropagation();
  history.pushState(null, "", event.oldURL);
  leave(working, () => history.back());
});

addEventListener("beforeunload", (event) => {
  if (openDialogs().some(holdsWork)) event.preventDefault();
});

// A form that runs `submit` once at a time, with the button that was used, and shows why it failed.
export function form(submit, content, buttons) {
  const problem = h("p", { class: "problem", role: "alert", tabindex: -1 });
  const progress = h("p", { class: "lead", "aria-live": "polite" });
  // The second half of a double click would answer a question that has only just appeared.
  const onclick = (event) => event.detail > 1 && event.preventDefault();
  const element = h("form", { onsubmit }, content, problem, progress, h("div", { class: "actions", onclick }, buttons));

  function setBusy(isOn) {
    element.ariaBusy = String(isOn);
    for (const each of element.querySelectorAll("button")) each.disabled = isOn;
    progress.replaceChildren();
  }

  async function onsubmit(event) {
    event.preventDefault();
    if (element.ariaBusy === "true") return;
    const fields = Object.fromEntries(new FormData(element, event.submitter));
    const focused = document.activeElement;
    setBusy(true);
    problem.replaceChildren();
    const timer = setTimeout(() => progress.append("Waiting for the database. This cannot be cancelled."), SLOW_MS);
    try {
      await submit(fields);
    } catch (error) {
      problem.textContent = error.message;
      // Enter must not repeat an action whose question has changed.
      if (error.hasNewQuestion || focused.matches("button")) problem.focus();
    }
    clearTimeout(timer);
    setBusy(false);
  }
  return element;
}

export function noteField() {
  return field("Note for the history (optional)", h("input", { name: "note", maxlength: 1000, autocomplete: "off" }));
}

export function checkbox(name, label, checked) {
  return h("label", { class: "check" }, h("input", { type: "checkbox", name, value: "true", checked }), label);
}
