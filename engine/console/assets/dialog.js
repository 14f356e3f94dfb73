// Dialogs. The browser keeps the focus inside one, and gives it back afterwards.
import { button, field, h } from "./dom.js";

export function openDialog(title, body, kind) {
  const dialog = h(
    "dialog",
    { class: kind, "aria-label": title, onclose: () => dialog.remove() },
    h("h2", null, title),
    body,
  );
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

// A form that runs `submit` once at a time, with the button that was used, and shows why it failed.
export function form(submit, content, buttons) {
  const problem = h("p", { class: "problem", role: "alert" });
  const element = h("form", { onsubmit }, content, problem, h("div", { class: "actions" }, buttons));
  async function onsubmit(event) {
    event.preventDefault();
    if (element.ariaBusy === "true") return;
    element.ariaBusy = "true";
    problem.replaceChildren();
    try {
      await submit(Object.fromEntries(new FormData(element, event.submitter)));
    } catch (error) {
      problem.textContent = error.message;
    }
    element.ariaBusy = "false";
  }
  return element;
}

export function noteField() {
  return field("Note for the history (optional)", h("input", { name: "note", maxlength: 1000, autocomplete: "off" }));
}

export function checkbox(name, label, checked) {
  return h("label", { class: "check" }, h("input", { type: "checkbox", name, value: "true", checked }), label);
}

// Asks before an action. `run` gets the form's fields, and returns what to tell the person.
export function confirm(page, { title, text, extra, label, isDangerous, run }) {
  async function submit(fields) {
    const news = await run({ ...fields, note: fields.note || null });
    dialog.close();
    page.changed(news);
  }
  const buttons = [
    h("button", { class: isDangerous ? "danger" : "primary" }, label),
    button("Cancel", () => dialog.close()),
  ];
  const dialog = openDialog(
    title,
    form(submit, [text.map((each) => each && h("p", null, each)), extra, noteField()], buttons),
  );
}
