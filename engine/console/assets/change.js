// What the history keeps of a message: its body, or how a fix changed it.
import { read } from "./api.js";
import { openDialog } from "./dialog.js";
import { difference } from "./difference.js";
import { button, h, toast } from "./dom.js";
import { layOut } from "./layout.js";
import { formatOf } from "./validity.js";

export async function showBody(entry) {
  try {
    const [change] = await read("change", { id: entry.id });
    const before = change?.before ?? "";
    const body =
      change?.after == null
        ? h("pre", { tabindex: 0 }, layOut(before, formatOf(before)))
        : difference(before, change.after);
    const dialog = openDialog(
      `Message ${entry.message_id}`,
      [
        body,
        h(
          "div",
          { class: "actions" },
          button("Close", () => dialog.close()),
        ),
      ],
      "large",
    );
  } catch (error) {
    toast(error.message);
  }
}
