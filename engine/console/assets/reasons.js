// Failed groups by cause, to be released or skipped together.
import { act, read } from "./api.js";
import { checkbox, confirm } from "./dialog.js";
import { address, button, empty, h, table, toast } from "./dom.js";
import { filters, routeFilter } from "./filters.js";
import { ago, count, number, quoted } from "./words.js";

const SHOWN_MAX = 200;

function release({ route, reason, group_count, message_count }) {
  const groups = count(group_count, "group");
  return {
    title: `Release ${groups}?`,
    text: [
      quoted(reason),
      `${count(message_count, "message")} will be sent again, in order. A group that fails again comes back here.`,
    ],
    label: `Release ${groups}`,
    async run({ note }) {
      return `Released ${count((await act("release_by_reason", { route, reason, note })).count, "group")}.`;
    },
  };
}

// Groups that had nothing else are gone by now, which is no error.
async function releaseRest(fields) {
  try {
    return ` Released ${count((await act("release_by_reason", fields)).count, "group")}.`;
  } catch (error) {
    return error.code === "SD002" ? "" : ` Their groups were not released. ${error.message}`;
  }
}

function skip({ route, reason, group_count }) {
  const groups = count(group_count, "group");
  return {
    title: `Skip the failed message of ${groups}?`,
    text: [
      quoted(reason),
      "The messages that failed for this reason will never be delivered. They stay in the history.",
    ],
    extra: checkbox("release", "Then send the messages that wait behind them", true),
    label: `Skip in ${groups}`,
    isDangerous: true,
    async run({ note, release }) {
      const skipped = await act("skip_by_reason", { route, reason, count: group_count, note });
      return `Skipped ${count(skipped.count, "message")}.${release ? await releaseRest({ route, reason, note }) : ""}`;
    },
  };
}

// The count is taken anew, since the page may be old.
async function ask(page, { route, reason }, describe) {
  try {
    const [fresh] = await read("reasons", { route, reason });
    if (fresh) confirm(page, describe(fresh));
    else page.changed("No group is waiting for that reason any more.");
  } catch (error) {
    toast(error.message);
  }
}

export async function reasonsPage(page) {
  const reasons = await page.read("reasons", { route: page.fields.route });
  const actions = (row) =>
    page.mayRepair(row.route) && [
      button("Release", () => ask(page, row, release)),
      button("Skip", () => ask(page, row, skip)),
    ];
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
    ["Actions", actions, "buttons"],
  ];
  const content = [
    h("h1", null, "Failure reasons"),
    h(
      "p",
      { class: "lead" },
      "Groups that failed in the same way are counted together. # stands for what differs between them.",
    ),
    filters("reasons", {}, routeFilter(page)),
    reasons.length ? table(columns, reasons) : empty("Nothing has failed", "No group is blocked or retrying."),
    reasons.length === SHOWN_MAX && h("p", { class: "lead" }, `These are the ${SHOWN_MAX} most common reasons.`),
  ];
  return { title: "Failure reasons", content };
}
