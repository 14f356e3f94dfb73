// Releases or skips all groups that failed for one reason.
import { act, read } from "./api.js";
import { confirm, openWhenRead, readOne } from "./confirm.js";
import { arrivalWords, delayWords, FOLLOWERS, noKeyWords, unsplitWords } from "./consequences.js";
import { checkbox } from "./dialog.js";
import { button, h } from "./dom.js";
import { count, quoted } from "./words.js";

function release(row) {
  const { route, reason, summary, group_count, version, sent_count, no_key_count, unsplit_count, by_order_count } = row;
  const groups = count(group_count, "group");
  return {
    title: `Release ${groups}?`,
    text: [
      quoted(summary ?? reason),
      sent_count > 0 &&
        `Siding will try to send ${count(sent_count, "message")}, in order. A group that fails again comes back here.`,
      no_key_count > 0 && noKeyWords(no_key_count),
      unsplit_count > 0 && unsplitWords(unsplit_count),
      by_order_count > 0 &&
        `The route's order has stopped ${count(by_order_count, "group")}. A release sends nothing that the order keeps back.`,
      delayWords(row),
    ],
    label: `Release ${groups}`,
    async run({ note }) {
      const done = await act("release_by_reason", { route, reason, note, seen: version });
      return `Released ${count(done.count, "group")}.`;
    },
  };
}

const DONE = { release: " What is left is released.", hold: " What is left is held." };

function skip(row, thenRelease) {
  const { route, reason, summary, group_count, message_count, version, failed_count, may_have_arrived_count } = row;
  if (failed_count === 0) return null;
  const messages = count(failed_count, "message");
  const groups = count(group_count, "group");
  const hasChoice = row.no_key_count < message_count;
  const [they, stay] = failed_count === 1 ? ["It", "stays"] : ["They", "stay"];
  const otherwise = " Without the tick, each group that has messages left is held.";
  return {
    title: `Skip ${messages} in ${groups}?`,
    text: [
      quoted(summary ?? reason),
      `${they} failed for this reason, and will not be sent. ${they} ${stay} in the history.`,
      arrivalWords(may_have_arrived_count, failed_count),
      row.no_key_count + row.unsplit_count > 0 && FOLLOWERS,
      "A message that somebody has corrected since it failed is not skipped.",
    ],
    extra: hasChoice && [thenRelease, h("p", { class: "lead" }, delayWords(row), otherwise)],
    label: `Skip ${messages}`,
    isDangerous: true,
    async run({ note, release }) {
      const choice = release ? "release" : "hold";
      const afterwards = hasChoice ? choice : null;
      await act("skip_by_reason", { route, reason, note, afterwards, exactly: failed_count, seen: version });
      return `Skipped ${messages}.${(failed_count < message_count && DONE[afterwards]) || ""}`;
    },
  };
}

async function readVariant(route, variant) {
  const row = (await read("variants", { route })).find((each) => each.variant === variant);
  return row && { ...row, reason: variant };
}

// A row shows only counts, so the question is about the reason as it is now.
function ask(page, { route, reason, variant }, describe) {
  async function reread() {
    const row = await (variant ? readVariant(route, variant) : readOne("reasons", { route, reason }));
    if (!row) return null;
    const [groups, skippable] = await Promise.all([
      readOne("reason_groups", { route, reason }),
      describe === skip && readOne("skippable", { route, reason, seen: row.version }),
    ]);
    return { ...row, ...groups, ...skippable };
  }
  const thenRelease = checkbox("release", "Then release these groups, and go on with what is left in them", true);
  openWhenRead(reread(), (fresh) => {
    if (!fresh) page.changed("No group is waiting for that reason any more.");
    else if (fresh.failed_count === 0)
      page.changed("Nothing is left to skip: no message of these groups has failed for this reason as it is now.");
    else confirm(page, fresh, (row) => describe(row, thenRelease), reread);
  });
}

export function reasonActions(page, row) {
  return (
    page.mayRepair(row.route) && [
      button("Release", () => ask(page, row, release)),
      button("Skip", () => ask(page, row, skip)),
    ]
  );
}
