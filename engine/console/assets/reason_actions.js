// Releases or skips all groups that failed for one reason.
import { act, read } from "./api.js";
import { checkbox, confirm } from "./dialog.js";
import { button, toast } from "./dom.js";
import { count, quoted } from "./words.js";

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

export function reasonActions(page, row) {
  return (
    page.mayRepair(row.route) && [
      button("Release", () => ask(page, row, release)),
      button("Skip", () => ask(page, row, skip)),
    ]
  );
}
