// Corrects a message: edit, look at the difference, save.
import { act } from "./api.js";
import { checkbox, form, noteField, openDialog } from "./dialog.js";
import { difference } from "./difference.js";
import { button, h, setChildren } from "./dom.js";
import { hexLines, layOut, mergeEdit } from "./layout.js";
import { faultIn, formatOf } from "./validity.js";

// What the editor starts with, and how its text becomes the new body.
function draftOf({ text, hex }) {
  if (text == null) {
    const digits = (edited) => edited.replace(/\s/g, "").toLowerCase();
    return {
      start: hexLines(hex),
      faultIn: (edited) => (/^([0-9a-f]{2})*$/.test(digits(edited)) ? null : "Write each byte as two hex digits."),
      compare: (edited) => [hexLines(hex), hexLines(digits(edited))],
      fields: (edited) => ({ hex: digits(edited) }),
      soundWords: "Bytes, in hex.",
    };
  }
  const format = formatOf(text);
  const merged = (edited) => mergeEdit(text, edited, faultIn(edited, format) ? "text" : format);
  return {
    start: layOut(text, format),
    faultIn: (edited) => faultIn(edited, format),
    compare: (edited) => [text, merged(edited)],
    fields: (edited) => ({ text: merged(edited) }),
    soundWords: format === "text" ? "Plain text." : `Valid ${format.toUpperCase()}.`,
    mayForce: true,
  };
}

export function openEditor(page, group, message) {
  const draft = draftOf(message);
  const box = h("textarea", {
    "aria-label": "Body",
    "aria-describedby": "verdict",
    spellcheck: "false",
    autocapitalize: "none",
    oninput: judge,
  });
  const verdict = h("p", { id: "verdict", role: "status" });
  const force = checkbox("force", "Save it all the same", false);
  const stage = h("div");
  box.value = draft.start;
  const untouched = box.value;

  function judge() {
    const fault = draft.faultIn(box.value);
    verdict.textContent = fault ?? draft.soundWords;
    verdict.className = fault ? "problem" : "sound";
    box.ariaInvalid = String(!!fault);
    force.hidden = !(fault && draft.mayForce);
  }

  function edit() {
    setChildren(
      stage,
      form(
        review,
        [box, verdict, force],
        [h("button", { class: "primary" }, "Review the change"), button("Cancel", () => dialog.close())],
      ),
    );
    judge();
    box.focus();
  }

  function review({ force }) {
    const fault = draft.faultIn(box.value);
    if (fault && !(force && draft.mayForce)) throw new Error("Correct that first.");
    const [before, after] = draft.compare(box.value);
    if (before === after) throw new Error("You have not changed anything.");
    const offersRelease = ["blocked", "retrying", "held"].includes(group.state);
    const buttons = [
      offersRelease && h("button", { class: "primary", name: "release", value: "true" }, "Save and release"),
      h("button", { class: !offersRelease && "primary" }, "Save only"),
      button("Back", edit),
    ];
    const submit = ({ note, release }) => save({ note: note || null, release, force: fault && "true" });
    setChildren(
      stage,
      form(
        submit,
        [
          difference(before, after),
          h("p", { class: "lead" }, "The message keeps its place in its group."),
          noteField(),
        ],
        buttons,
      ),
    );
    stage.querySelector("input").focus();
  }

  async function save(fields) {
    await act("fix", { id: message.id, version: message.version, ...draft.fields(box.value), ...fields });
    dialog.close();
    page.changed(fields.release ? "Saved, and the group is released." : "Saved.");
  }

  const dialog = openDialog(`Fix message ${message.id}`, stage, "large");
  // A slip onto Escape must not cost an edit.
  dialog.addEventListener("cancel", (event) => box.value !== untouched && event.preventDefault());
  edit();
  box.setSelectionRange(0, 0);
  box.scrollTop = 0;
}
