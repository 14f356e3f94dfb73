// The list of parked groups.
import { download } from "./api.js";
import { address, button, callout, empty, field, h, heading, link, pager, query, select, table, toast } from "./dom.js";
import { filters, routeFilter, textFilter } from "./filters.js";
import { holdButton } from "./holding.js";
import { ago, badge, GROUP_STATES, groupLink, number, quoted } from "./words.js";

const PAGE_SIZE = 50;
const SORTS = [
  ["", "Oldest first"],
  ["newest", "Newest first"],
  ["largest", "Most messages"],
  ["attempts", "Most attempts"],
  ["key", "By name"],
];
const STATES = [["", "Any state"], ...Object.entries(GROUP_STATES).map(([state, [label]]) => [state, label])];

function why(group) {
  if (group.state === "waiting") return ["Waiting for ", quoted(group.waiting_for)];
  return quoted(group.state === "held" ? (group.note ?? group.last_error) : group.last_error);
}

const columns = (list) => [
  ["Group", (group) => groupLink(group.route, group.group_key, list), "key"],
  ["Route", (group) => group.route, "short"],
  ["State", (group) => badge(GROUP_STATES, group.state), "short"],
  ["Messages", (group) => number(group.message_count), "number"],
  ["Parked", (group) => ago(group.oldest_at), "short"],
  ["Why", why, "wide clamped"],
];

async function exportGroups(name, wanted) {
  try {
    const href = URL.createObjectURL(await download(name, wanted));
    h("a", { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60000);
  } catch (error) {
    toast(error.message);
  }
}

// The spreadsheet comes first: one that opens a CSV file takes a key such as 0000004711 for a number.
function exportButtons(wanted) {
  return [
    button("Export as spreadsheet", () => exportGroups("groups.xlsx", wanted)),
    button("Export as CSV", () => exportGroups("groups.csv", wanted)),
  ];
}

function nothing(isFiltered) {
  const advice = "A group that has been delivered is no longer listed. ";
  return isFiltered
    ? empty("No group matches", advice, link("Show all groups", "#groups"))
    : empty("Nothing is parked", "Every group is flowing.");
}

export async function groupsPage(page) {
  const { route, state, reason, search, sort } = page.fields;
  const wanted = { route, state, reason, search, sort };
  const pageNumber = Math.max(parseInt(page.fields.page) || 1, 1);
  const offset = (pageNumber - 1) * PAGE_SIZE;
  const [found, [{ total }]] = await Promise.all([
    page.read("groups", { ...wanted, offset, limit: PAGE_SIZE + 1 }),
    page.read("groups_total", { ...wanted, sort: "none" }),
  ]);
  // The list has shrunk, as it does while groups are being released.
  const lastPage = Math.ceil(total / PAGE_SIZE);
  if (found.length === 0 && lastPage > 0 && lastPage < pageNumber)
    return groupsPage({ ...page, fields: { ...page.fields, page: lastPage } });
  const groups = found.slice(0, PAGE_SIZE);
  const list = query({ ...wanted, page: pageNumber > 1 ? pageNumber : null }) || null;
  const anyReason = link("Any reason", address("groups", { ...wanted, reason: null }));
  const content = [
    heading(h("h1", null, "Groups"), [
      holdButton(page, "Hold a group", { route }),
      groups.length > 0 && exportButtons(wanted),
    ]),
    filters(
      "groups",
      { reason },
      textFilter(page, "Search", "search", "search", "Part of a group's name or of its error"),
      routeFilter(page),
      field("State", select("state", STATES, state)),
      field("Sort", select("sort", SORTS, sort)),
      h("button", null, "Search"),
    ),
    reason && callout("info", "Only those that failed with: ", quoted(reason), " · ", anyReason),
    groups.length === 0 && nothing(route || state || reason || search || offset > 0),
    groups.length > 0 && [
      table(columns(list), groups, (group) => `${group.route} ${group.group_key}`),
      pager(
        `Groups ${number(offset + 1)} to ${number(offset + groups.length)} of ${number(Math.max(total, offset + found.length))}`,
        ["Previous", offset > 0 && address("groups", { ...wanted, page: pageNumber - 1 })],
        ["Next", found.length > PAGE_SIZE && address("groups", { ...wanted, page: pageNumber + 1 })],
      ),
    ],
  ];
  return { title: "Groups", content };
}
