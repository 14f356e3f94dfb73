// One message, with what can be done to it.
import { button, callout, facts, h, heading, kept, setChildren } from "./dom.js";
import { openEditor } from "./editor.js";
import { hexDump, layOut } from "./layout.js";
import { askToMove, askToSkip } from "./message_actions.js";
import { formatOf } from "./validity.js";
import { count, exactTime, NO_KEY, quoted } from "./words.js";

const SHOWN_BYTES_MAX = 65536;

function views({ text, hex }) {
  const format = text == null ? null : formatOf(text);
  return [
    format && format !== "text" && [format.toUpperCase(), () => layOut(text, format)],
    format && [format === "text" ? "Text" : "As sent", () => text],
    ["Hex", () => hexDump(hex.slice(0, 2 * SHOWN_BYTES_MAX))],
  ].filter(Boolean);
}

function body(message) {
  if (message.size == null)
    return h("p", { class: "lead" }, "This message has no body: it says that something was deleted.");
  const shown = h("pre", { tabindex: 0, role: "region", "aria-label": "Body" });
  const tabs = views(message).map(([label, render]) =>
    button(label, ({ target }) => {
      tabs.forEach((tab) => (tab.ariaPressed = String(tab === target)));
      const isCut = label === "Hex" ? message.size > SHOWN_BYTES_MAX : message.is_cut;
      setChildren(shown, render(), isCut && h("em", null, "\n… only the start is shown"));
    }),
  );
  tabs[0].click();
  return [h("div", { class: "tabs" }, tabs), shown];
}

function details(message) {
  const fields = [...Object.entries(message.headers), ...Object.entries(message.properties)];
  return h(
    "details",
    null,
    h("summary", null, "Where it came from"),
    facts([
      ["Origin", quoted(message.origin)],
      ["Parked", exactTime(message.received_at)],
      ["Size", message.size != null && count(message.size, "byte")],
      ["Encoding", message.encoding],
      ["Times sent", message.attempts],
      ["Idempotency key", message.version],
      ...fields.map(([name, value]) => [quoted(name), quoted([value].flat().join(", "))]),
    ]),
  );
}

export function messagePanel(page, group, message) {
  const mayRepair = page.mayRepair(group.route);
  const actions = [
    message.size != null && !message.is_cut && button("Fix", () => openEditor(page, group, message), "primary"),
    (group.group_key.startsWith(NO_KEY) || message.regrouped) &&
      button("Move to a group", () => askToMove(page, group, message)),
    button("Skip", () => askToSkip(page, group, message)),
  ];
  return h(
    "section",
    { class: "card", "aria-label": `Message ${message.id}` },
    heading(h("h2", null, `Message ${message.id}`), mayRepair && actions),
    message.last_error && message.last_error !== group.last_error && callout("bad", quoted(message.last_error)),
    mayRepair &&
      message.is_cut &&
      callout("info", "A body over 1 MiB cannot be edited here. It can with siding fix --file."),
    kept(`${message.id} ${message.version}`, body(message)),
    details(message),
  );
}
