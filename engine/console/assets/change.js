// What the history keeps of a message: its body, or how a fix changed it.
import { openWhenRead, readOne } from "./confirm.js";
import { openDialog } from "./dialog.js";
import { difference } from "./difference.js";
import { button, callout, h } from "./dom.js";
import { layOut } from "./layout.js";
import { formatOf } from "./validity.js";
import { count } from "./words.js";

function contentOf(change) {
  if (change?.before == null && change?.after == null) return callout("info", "The history no longer keeps this body.");
  const { after, left_out, is_cut, size_before, size_after } = change;
  const before = change.before ?? "";
  const elsewhere = "The view siding.history has all of it.";
  if (after == null)
    return [
      h("pre", { tabindex: 0 }, layOut(before, formatOf(before))),
      is_cut && callout("info", `Only the start is shown. ${elsewhere}`),
    ];
  if (!change.differs) return callout("info", "The body was saved as it was.");
  const sizes = `It had ${count(size_before, "byte")}, and then ${count(size_after, "byte")}.`;
  if (before === after && !is_cut) return callout("info", `The text is the same, in another encoding. ${sizes}`);
  return [
    left_out > 0 && callout("info", `The first ${count(left_out, "character")} did not change, and are left out.`),
    difference(before, after),
    is_cut &&
      callout("info", `The changes reach further than can be shown here, so both texts are cut off. ${elsewhere}`),
  ];
}

export function showBody(entry) {
  openWhenRead(readOne("change", { id: entry.id }), (change) => {
    const close = button("Close", () => dialog.close());
    const content = [contentOf(change), h("div", { class: "actions" }, close)];
    const dialog = openDialog(`Message ${entry.message_id}`, content, "large");
  });
}
