// What the history keeps of a message: its body, or how a fix changed it.
import { readOne } from "./confirm.js";
import { openDialog } from "./dialog.js";
import { difference } from "./difference.js";
import { button, h, toast } from "./dom.js";
import { layOut } from "./layout.js";
import { formatOf } from "./validity.js";
import { count } from "./words.js";

const remark = (text) => h("p", { class: "callout info" }, text);

function contentOf(change) {
  if (change?.before == null && change?.after == null) return remark("The history no longer keeps this body.");
  const { after, left_out, is_cut, size_before, size_after } = change;
  const before = change.before ?? "";
  const elsewhere = "The view siding.history has all of it.";
  if (after == null)
    return [
      h("pre", { tabindex: 0 }, layOut(before, formatOf(before))),
      is_cut && remark(`Only the start is shown. ${elsewhere}`),
    ];
  if (!change.differs) return remark("The body was saved as it was.");
  if (before === after && !is_cut)
    return remark(
      `The text is the same, in another encoding. It had ${count(size_before, "byte")}, and then ${count(size_after, "byte")}.`,
    );
  return [
    left_out > 0 && remark(`The first ${count(left_out, "character")} did not change, and are left out.`),
    difference(before, after),
    is_cut && remark(`The changes reach further than can be shown here, so both texts are cut off. ${elsewhere}`),
  ];
}

export async function showBody(entry) {
  const address = location.hash;
  try {
    const change = await readOne("change", { id: entry.id });
    if (location.hash !== address) return;
    const close = button("Close", () => dialog.close());
    const content = [contentOf(change), h("div", { class: "actions" }, close)];
    const dialog = openDialog(`Message ${entry.message_id}`, content, "large");
  } catch (error) {
    toast(error.message);
  }
}
