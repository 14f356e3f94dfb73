// Releases or skips all groups that failed for one reason.
import { act, read } from "./api.js";
import { confirm, openWhenRead, readOne } from "./confirm.js";
import { checkbox } from "./dialog.js";
import { button } from "./dom.js";
import { count, quoted } from "./words.js";

function release({ route, reason, summary, group_count, message_count, version }) {
  const groups = count(group_count, "group");
  return {
    title: `Release ${groups}?`,
    text: [
      quoted(summary ?? reason),
      `${count(message_count, "message")} will be sent again, in order. A group that fails again comes back here.`,
    ],
    label: `Release ${groups}`,
    async run({ note }) {
      const done = await act("release_by_reason", { route, reason, note, seen: version });
      return `Released ${count(done.count, "group")}.`;
    },
  };
}

function skip({ route, reason, summary, group_count, version }, thenRelease) {
  const groups = count(group_count, "group");
  return {
    title: `Skip the failed message of ${groups}?`,
    text: [
      quoted(summary ?? reason),
      "The messages that failed for this reason will never be delivered. They stay in the history.",
      "A message that somebody has corrected since it failed is not skipped. A release sends it.",
    ],
    extra: thenRelease,
    label: `Skip in ${groups}`,
    isDangerous: true,
    async run({ note, release }) {
      const { skipped, released } = await act("skip_by_reason", { route, reason, note, release, seen: version });
      return `Skipped ${count(skipped, "message")}.${released ? ` Released ${count(released, "group")}.` : ""}`;
    },
  };
}

async function readVariant(route, variant) {
  const row = (await read("variants", { route })).find((each) => each.variant === variant);
  return row && { ...row, reason: variant };
}

// A row shows only counts, so the question is about the reason as it is now.
function ask(page, { route, reason, variant }, describe) {
  const reread = () => (variant ? readVariant(route, variant) : readOne("reasons", { route, reason }));
  const thenRelease = checkbox("release", "Then release these groups, and send what is left in them", true);
  openWhenRead(reread(), (fresh) => {
    if (fresh) confirm(page, fresh, (row) => describe(row, thenRelease), reread);
    else page.changed("No group is waiting for that reason any more.");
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
