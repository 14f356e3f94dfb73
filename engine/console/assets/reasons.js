// Failed groups by cause, to be released or skipped together.
import { address, empty, h, link, pager, table } from "./dom.js";
import { filters, routeFilter } from "./filters.js";
import { reasonActions } from "./reason_actions.js";
import { ago, count, groupLink, number, quoted } from "./words.js";

// A variant that all of a reason's groups share stands in its words. Any other gets a row below it.
function rowsOf(reason, variants) {
  const own = variants.filter((each) => each.route === reason.route && each.reason === reason.reason);
  const whole = own.find((each) => each.group_count === reason.group_count);
  const parts = own.filter((each) => each.group_count < reason.group_count);
  return [
    { ...reason, words: whole?.variant ?? reason.reason },
    ...parts.map((each) => ({ ...each, reason: each.variant, words: each.variant })),
  ];
}

function cause({ route, reason, words, variant, examples }) {
  const groups = link(quoted(words), address("groups", { route, reason }));
  if (variant) return h("div", { class: "variant" }, "Of these: ", groups);
  const example = ({ group_key, error }) =>
    h("small", { class: "example" }, "Such as ", groupLink(route, group_key), error !== words && [": ", quoted(error)]);
  return [groups, examples.map(example)];
}

export async function reasonsPage(page) {
  const { route } = page.fields;
  const [reasons, variants] = await Promise.all([page.read("reasons", { route }), page.read("variants", { route })]);
  const columns = [
    ["Reason", cause, "wide"],
    ["Route", (row) => row.route, "short"],
    ["Groups", (row) => number(row.group_count), "number"],
    ["Messages", (row) => number(row.message_count), "number"],
    ["Oldest", (row) => ago(row.oldest_at), "short"],
    ["Actions", (row) => reasonActions(page, row), "buttons"],
  ];
  const rows = reasons.flatMap((reason) => rowsOf(reason, variants));
  const total = reasons[0]?.total;
  const content = [
    h("h1", null, "Failure reasons"),
    h(
      "p",
      { class: "lead" },
      "Groups that failed in the same way are counted together. # stands for what differs between them.",
    ),
    filters("reasons", {}, routeFilter(page)),
    reasons.length === 0
      ? empty("Nothing has failed", "No group is blocked or retrying.")
      : [
          table(columns, rows, (row) => `${row.route} ${row.reason}`),
          pager([total > reasons.length && `The ${reasons.length} most common of `, count(total, "reason")]),
        ],
  ];
  return { title: "Failure reasons", content };
}
