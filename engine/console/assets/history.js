// Who did what, newest first.
import { showBody } from "./change.js";
import { address, button, empty, field, h, link, pager, select, table } from "./dom.js";
import { filters, routeFilter, textFilter } from "./filters.js";
import { exactTime, groupLink, number, quoted } from "./words.js";

const PAGE_SIZE = 25;
const COUNTED_MAX = 100000;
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
  apply_group_by: "Changed how messages are grouped",
  grant: "Gave access",
  revoke: "Took access away",
  database_rewound: "Found the database set back",
  records_removed: "Found messages removed",
  broker_reordered: "Found messages reordered",
  reading_fails: "Could not read on",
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

// What `given` names goes without saying.
function entryTable(entries, given) {
  const columns = [
    ["When", (entry) => exactTime(entry.occurred_at), "short"],
    ["Who", (entry) => quoted(entry.actor), "short"],
    ["What", what, "short"],
    !given.route && ["Route", (entry) => entry.route, "short"],
    !given.key && ["Group", (entry) => entry.group_key != null && groupLink(entry.route, entry.group_key), "key"],
    ["Note", remarks, "wide"],
  ];
  return table(columns.filter(Boolean), entries, (entry) => entry.id);
}

function nothing(isFiltered) {
  return isFiltered
    ? empty("No entry matches", link("Show the whole history", "#history"))
    : empty("Nothing on record", "What Siding and people do with parked groups is listed here.");
}

// The newest entries of one group.
export function historyList(entries, { route, key }) {
  const shown = entries.slice(0, PAGE_SIZE);
  if (shown.length === 0) return nothing(false);
  return [
    entryTable(shown, { route, key }),
    entries.length > PAGE_SIZE && pager(null, ["Older", address("history", { route, key, before: shown.at(-1).id })]),
  ];
}

// The start of a day, or of one after it, by the person's own clock.
function midnight(date, daysLater) {
  if (!date) return null;
  const time = new Date(`${date}T00:00`);
  if (Number.isNaN(time.getTime())) throw new Error(`${date} is not a date.`);
  time.setDate(time.getDate() + daysLater);
  return time.toISOString();
}

function historyFilters(page) {
  const actions = Object.entries(ACTIONS).sort(([, one], [, other]) => one.localeCompare(other));
  return filters(
    "history",
    {},
    textFilter(page, "Group", "search", "key", "Its whole name"),
    textFilter(page, "Person", "search", "actor", "A login, or siding"),
    field("Action", select("action", [["", "Any action"], ...actions], page.fields.action)),
    routeFilter(page),
    textFilter(page, "From", "date", "from"),
    textFilter(page, "To", "date", "to"),
    h("button", null, "Search"),
  );
}

function totalInWords(total) {
  if (total > COUNTED_MAX) return `More than ${number(COUNTED_MAX)} entries`;
  return `${number(total)} ${total === 1 ? "entry" : "entries"}`;
}

// A page is named by its neighbour's id, so it stays the same while new entries come.
export async function historyPage(page) {
  const { route, key, actor, action, from, to, before, after } = page.fields;
  const chosen = { route, key, actor, action, from, to };
  const wanted = { route, search: key, actor, action, since: midnight(from, 0), until: midnight(to, 1) };
  const [found, [{ total }]] = await Promise.all([
    page.read("history", { ...wanted, before, after, limit: PAGE_SIZE + 1 }),
    page.read("history_total", { ...wanted, limit: COUNTED_MAX + 1 }),
  ]);
  const entries = found.slice(0, PAGE_SIZE).sort((one, other) => other.id - one.id);
  const hasMore = found.length > PAGE_SIZE;
  const [hasNewer, hasOlder] = after ? [hasMore, true] : [before, hasMore];
  const at = (place) => address("history", { ...chosen, ...place });
  const content = [
    h("h1", null, "History"),
    historyFilters(page),
    entries.length === 0
      ? nothing(before || after || Object.values(chosen).some(Boolean))
      : [
          entryTable(entries, { route }),
          pager(
            totalInWords(total),
            ["Newest", hasNewer && at()],
            ["Newer", hasNewer && at({ after: entries[0].id })],
            ["Older", hasOlder && at({ before: entries.at(-1).id })],
          ),
        ],
  ];
  return { title: "History", content };
}
