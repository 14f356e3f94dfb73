// Asks before an action. The action carries the version of what the question was about, and the database refuses it if that
// no longer stands. The question is then asked anew in the same dialog, so that nothing has to be typed again.
import { read } from "./api.js";
import { form, leave, noteField, openDialog } from "./dialog.js";
import { button, h, setChildren, toast } from "./dom.js";

// What the action was about has changed, or is gone.
const STALE_CODES = ["SD002", "SD011", "SD017"];

// Runs an action. If it is refused as stale, `lookAgain` runs before the refusal is passed on.
export async function orLookAgain(page, action, lookAgain) {
  try {
    return await action();
  } catch (error) {
    if (!STALE_CODES.includes(error.code)) throw error;
    await lookAgain();
    page.changed(null);
    throw Object.assign(error, { hasNewQuestion: true });
  }
}

export async function readOne(name, fields) {
  return (await read(name, fields))[0];
}

// Opens a dialog on what is being read, unless the person has gone to another page meanwhile.
export async function openWhenRead(reading, open) {
  const address = location.hash;
  try {
    const subject = await reading;
    if (location.hash === address) open(subject);
  } catch (error) {
    toast(error.message);
  }
}

// `ask(subject)` returns {title, text, extra, label, isDangerous, run}, or nothing if the action does not apply. `run` gets
// the form's fields, and returns what to tell the person. `reread` resolves to the subject as it is now, or to nothing.
// Without it, the same question is asked again.
export function confirm(page, subject, ask, reread = () => subject) {
  let question = ask(subject);
  const asked = h("div");
  const go = h("button");
  const cancel = button("Cancel", () => leave(dialog));

  function show() {
    go.hidden = !question;
    cancel.textContent = question ? "Cancel" : "Close";
    if (!question) return setChildren(asked, h("p", null, "This no longer applies."));
    dialog.ariaLabel = dialog.querySelector("h2").textContent = question.title;
    go.textContent = question.label;
    go.className = question.isDangerous ? "danger" : "primary";
    const paragraphs = question.text.map((each) => each && h("p", null, each));
    setChildren(asked, paragraphs, question.extra);
  }

  async function askAgain() {
    const fresh = await reread();
    question = fresh && ask(fresh);
    show();
  }

  async function submit(fields) {
    if (!question) return;
    const news = await orLookAgain(page, () => question.run({ ...fields, note: fields.note || null }), askAgain);
    dialog.close();
    page.changed(news);
  }

  const dialog = openDialog(question.title, form(submit, [asked, noteField()], [go, cancel]));
  show();
  dialog.querySelector("input").focus();
}

// A button that asks, if the action applies.
export function offer(page, label, subject, ask, reread) {
  return ask(subject) && button(label, () => confirm(page, subject, ask, reread));
}
