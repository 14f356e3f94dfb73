// Failed groups by cause, to be released or skipped together.
import { address, empty, h, table } from "./dom.js";
import { filters, routeFilter } from "./filters.js";
import { reasonActions } from "./reason_actions.js";
import { ago, number, quoted } from "./words.js";

const SHOWN_MAX = 200;

export async function reasonsPage(page) {
  const reasons = await page.read("reasons", { route: page.fields.route });
  const columns = [
    [
      "Reason",
      (row) => h("a", { href: address("groups", { route: row.route, reason: row.reason }) }, quoted(row.reason)),
      "wide",
    ],
    ["Route", (row) => row.route, "short"],
    ["Groups", (row) => number(row.group_count), "number"],
    ["Messages", (row) => number(row.message_count), "number"],
    ["Oldest", (row) => ago(row.oldest_at), "short"],
    ["Actions", (row) => reasonActions(page, row), "buttons"],
  ];
  const content = [
    h("h1", null, "Failure reasons"),
    h(
      "p",
      { class: "lead" },
      "Groups that failed in the same way are counted together. # stands for what differs between them.",
    ),
    filters("reasons", {}, routeFilter(page)),
    reasons.length ? table(columns, reasons, (row) => `${row.route} ${row.reason}`) : empty("Nothing has failed", "No group is blocked or retrying."),
    reasons.length === SHOWN_MAX && h("p", { class: "lead" }, `These are the ${SHOWN_MAX} most common reasons.`),
  ];
  return { title: "Failure reasons", content };
}
