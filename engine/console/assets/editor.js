// Corrects a message: edit, look at the difference, save. What was typed stays, whatever becomes of the message.
import { act } from "./api.js";
import { orLookAgain } from "./confirm.js";
import { arrivalWords, delayWords, holdWords } from "./consequences.js";
import { checkbox, form, leave, noteField, openDialog } from "./dialog.js";
import { difference } from "./difference.js";
import { button, callout, h, setChildren } from "./dom.js";
import { draftOf } from "./draft.js";
import { mayBeReleased } from "./group_actions.js";
import { rereadMessage } from "./message_actions.js";

// Enter presses the first, which never ends a hold.
function saveButtons(group) {
  const release = (label, kind) => h("button", { class: kind, name: "release", value: "true" }, label);
  const saveOnly = (kind) => h("button", { class: kind }, "Save only");
  if (group.state === "held") return [saveOnly("primary"), release("Save and end the hold")];
  return mayBeReleased(group) ? [release("Save and release", "primary"), saveOnly()] : saveOnly("primary");
}

function colleaguesChange(before, after) {
  const words = "Somebody has changed the message since you began. Your text lacks this change unless you copy it in.";
  return h(
    "section",
    { "aria-label": "Your colleague's change" },
    h("h3", null, "Your colleague's change"),
    callout("warn", words),
    difference(before, after),
  );
}

const PLACES = {
  ordinary:
    "The message keeps its place, unless you have changed what names its group, such as the customer. " +
    "It then goes to the end of the other group, and waits if that is blocked or held.",
  no_key: "Once released, the message moves to the group that it now names. If it names none, it is blocked again.",
  unsplit:
    "Once released, the batch is split, and its records go to their groups. If it cannot be, it is blocked again.",
};

function remarksOn({ group, message }) {
  const twice = " The corrected message has a new idempotency key, so the target may apply both.";
  const goesOn =
    !["blocked", "held"].includes(group.state) && " The group is not stopped, so it goes on without a release.";
  return [
    group.state === "held" && callout("info", holdWords(group)),
    message.may_have_arrived && callout("warn", arrivalWords(1, 1), twice),
    h("p", { class: "lead" }, PLACES[group.kind], goesOn, " ", delayWords(group)),
  ];
}

export function openEditor(page, group, opened) {
  let seen = { group, message: opened }; // nothing once the message is out of reach
  let draft = draftOf(opened);
  const openedBody = draft.body;
  const hasConflict = () => seen && draft.body !== openedBody;
  const conflict = () => hasConflict() && colleaguesChange(openedBody, draft.body);
  const box = h("textarea", {
    "aria-label": "Body",
    "aria-describedby": "verdict",
    spellcheck: "false",
    autocapitalize: "none",
    oninput: judge,
  });
  const verdict = h("p", { id: "verdict", role: "status" });
  const force = checkbox("force", "Save it all the same", false);
  const note = noteField();
  const change = h("div");
  const stage = h("div");
  box.value = draft.start;
  const untouched = box.value;

  function judge() {
    const bar = draft.barIn(box.value);
    const fault = bar ?? draft.faultIn(box.value);
    verdict.textContent = fault ?? draft.soundWords;
    verdict.className = fault ? "problem" : "sound";
    box.ariaInvalid = String(!!fault);
    force.hidden = !fault || !!bar;
  }

  function edit() {
    const buttons = [h("button", { class: "primary" }, "Review the change"), button("Cancel", () => leave(dialog))];
    setChildren(stage, form(review, [conflict(), box, verdict, force], buttons));
    judge();
    box.focus();
  }

  function review({ force }) {
    if (draft.barIn(box.value) || (draft.faultIn(box.value) && !force)) throw new Error("Correct that first.");
    const [before, after] = draft.compare(box.value);
    if (before === after) throw new Error("You have not changed anything.");
    const isForced = draft.faultIn(box.value) != null;
    const submit = (fields) => orLookAgain(page, () => save(fields, isForced), lookAgain);
    setChildren(stage, form(submit, [change, note]));
    showChange(before, after);
    note.querySelector("input").focus();
  }

  function showChange(before, after) {
    const gone = callout("warn", "This can no longer be saved here. Go back to copy your text.");
    const yours = difference(before, after);
    // The box is made anew each time, so that a tick never counts for a later change.
    const both = hasConflict() && [
      conflict(),
      h("h3", null, "What saving does to their version"),
      yours,
      checkbox("replace", "Replace my colleague's version with my text", false),
    ];
    setChildren(change, both || yours, seen ? remarksOn(seen) : gone);
    setChildren(stage.querySelector(".actions"), seen && saveButtons(seen.group), button("Back", edit));
  }

  async function lookAgain() {
    const fresh = await rereadMessage(opened);
    seen = fresh && !fresh.message.is_cut && (fresh.message.text == null) === (opened.text == null) && fresh;
    if (seen) draft = draftOf(seen.message);
    showChange(...draft.compare(box.value));
  }

  async function save({ note, release, replace }, isForced) {
    if (!seen) return;
    if (hasConflict() && !replace)
      throw new Error("Go back to copy in your colleague's change, or tick the box to replace their version.");
    const fields = { note: note || null, release, force: isForced, seen: seen.group.version };
    await act("fix", { id: opened.id, ...draft.fields(box.value), ...fields });
    dialog.close();
    page.changed(release ? "Saved, and the group is released." : "Saved.");
  }

  const dialog = openDialog(`Fix message ${opened.id}`, stage, "large", () => box.value !== untouched);
  edit();
  box.setSelectionRange(0, 0);
  box.scrollTop = 0;
}
