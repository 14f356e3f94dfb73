// What can be done to a whole group. Each function is a question for confirm.js.
import { act } from "./api.js";
import { offer, readOne } from "./confirm.js";
import { count, quoted } from "./words.js";

// The route's order has stopped it for what is missing, so a release sends nothing.
export const hasWaitedTooLong = (group) => group.state === "blocked" && group.waiting_for != null;

export const mayBeReleased = (group) => ["blocked", "retrying", "held"].includes(group.state);

export function holdWords({ state, held_by, note }) {
  return (
    state === "held" && ["The group is held", held_by && [" by ", quoted(held_by)], note && [": ", quoted(note)], "."]
  );
}

function question(group, action, label, done, rest) {
  async function run({ note }) {
    await act(action, { route: group.route, key: group.group_key, note, seen: group.version });
    return done;
  }
  return { label, run, ...rest };
}

function whatIsSent({ message_count, is_in_line, gap }) {
  if (message_count === 0) return "Nothing of it is parked. Its next messages will be sent as they come.";
  if (gap) return `It lacks ${gap}. What comes after that is not sent until the gap is filled or given up.`;
  if (!is_in_line) return "Siding will look at its messages again, and send those that the route's order lets through.";
  return `Its ${count(message_count, "message")} will be sent as they are, in order, and then any that come later.`;
}

function release(group) {
  const isHeld = group.state === "held";
  return (
    mayBeReleased(group) &&
    !hasWaitedTooLong(group) &&
    question(group, "release", isHeld ? "End the hold" : "Release", "Released.", {
      title: isHeld ? "End the hold, and release this group?" : "Release this group?",
      text: [holdWords(group), whatIsSent(group)],
    })
  );
}

function waitLonger(group) {
  return (
    hasWaitedTooLong(group) &&
    question(group, "release", "Wait longer", "The group waits again.", {
      title: `Wait longer for ${group.gap ?? group.waiting_for}?`,
      text: ["Nothing is sent now. The group is blocked again if its time runs out once more."],
    })
  );
}

function passGap(group) {
  const isHeld = group.state === "held";
  return (
    group.gap &&
    !group.is_in_line &&
    question(group, "pass_gap", "Stop waiting", isHeld ? "It goes on once released." : "The group goes on.", {
      title: `Go on without ${group.gap}?`,
      text: ["What comes of this gap later will be kept here and not sent.", holdWords(group)],
      isDangerous: true,
    })
  );
}

function restartOrder(group) {
  return (
    group.last_error?.includes("call restart_order") &&
    question(group, "restart_order", "Take as new", "The group goes on.", {
      title: "Has the sender started again?",
      text: ["The messages that were kept will be sent as new ones. Skip any that are copies first.", holdWords(group)],
      isDangerous: true,
    })
  );
}

function hold(group) {
  return (
    group.state !== "held" &&
    question(group, "hold", "Hold", "Held.", {
      title: "Hold this group?",
      text: ["Nothing of it will be sent until somebody releases it."],
    })
  );
}

function skipAll(group) {
  const messages = count(group.message_count, "message");
  return (
    group.message_count > 0 &&
    question(group, "skip_group", "Skip all", `Skipped ${messages}.`, {
      title: `Skip ${messages}?`,
      text: [
        `All from message ${group.head_message_id} on will never be delivered. They stay in the history.`,
        group.state === "held" && [holdWords(group), " The hold stays."],
      ],
      isDangerous: true,
    })
  );
}

export function groupActions(page, group) {
  const { route, group_key: key } = group;
  const reread = () => readOne("group", { route, key });
  // A group that has been delivered meanwhile can still be held.
  const rereadToHold = async () => (await reread()) ?? { route, group_key: key, version: "none" };
  return [
    offer(page, "Release", group, release, reread),
    offer(page, "Wait longer", group, waitLonger, reread),
    offer(page, "Stop waiting", group, passGap, reread),
    offer(page, "Take as new", group, restartOrder, reread),
    offer(page, "Hold", group, hold, rereadToHold),
    offer(page, "Skip all", group, skipAll, reread),
  ];
}
