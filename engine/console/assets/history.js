// Who did what, newest first.
import { showBody } from "./change.js";
import { address, button, empty, field, h, pager, table } from "./dom.js";
import { filters, routeFilter } from "./filters.js";
import { exactTime, groupLink, quoted } from "./words.js";

const PAGE_SIZE = 25;
const ACTIONS = {
  park: "Parked",
  block: "Blocked",
  resolve: "All done",
  expire: "Expired",
  deliver: "Delivered",
  drop: "Dropped",
  pass_gap: "Passed a gap",
  restart_order: "Restarted the order",
  release: "Released",
  hold: "Held",
  note: "Changed the note",
  fix: "Fixed",
  skip: "Skipped",
  regroup: "Moved",
  enqueue: "Added",
  import: "Imported",
  erase: "Erased a group",
  pause: "Paused",
  resume: "Resumed",
  reset: "Reset the route",
  drop_route: "Removed the route",
  grant: "Gave access",
  revoke: "Took access away",
};

function what(entry) {
  return [ACTIONS[entry.action] ?? entry.action, entry.message_id != null && ` message ${entry.message_id}`];
}

function remarks(entry) {
  return [
    [entry.note, entry.detail].map((text) => text && h("div", null, quoted(text))),
    entry.has_body &&
      button(entry.action === "fix" ? "Show the change" : "Show the message", () => showBody(entry), "link"),
  ];
}

// With a key, the route and the group go without saying.
export function historyList(entries, { route, key }) {
  const shown = entries.slice(0, PAGE_SIZE);
  const columns = [
    ["When", (entry) => exactTime(entry.occurred_at), "short"],
    ["Who", (entry) => quoted(entry.actor), "short"],
    ["What", what, "short"],
    !route && ["Route", (entry) => entry.route, "short"],
    !key && ["Group", (entry) => entry.group_key != null && groupLink(entry.route, entry.group_key), "key"],
    ["Note", remarks, "wide"],
  ];
  if (shown.length === 0)
    return empty("Nothing on record", "What Siding and people do with parked groups is listed here.");
  return [
    table(columns.filter(Boolean), shown, (entry) => entry.id),
    entries.length > PAGE_SIZE && pager(null, ["Older", address("history", { route, key, before: shown.at(-1).id })]),
  ];
}

export async function historyPage(page) {
  const { route, key, before } = page.fields;
  const entries = await page.read("history", { route, key, before });
  const content = [
    h("h1", null, "History"),
    filters(
      "history",
      {},
      field("Group", h("input", { type: "search", name: "key", value: key, placeholder: "A group's whole name" })),
      routeFilter(page),
      h("button", null, "Search"),
    ),
    historyList(entries, page.fields),
  ];
  return { title: "History", content };
}
