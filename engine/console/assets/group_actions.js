// What can be done to a whole group. Each function is a question for confirm.js.
import { act } from "./api.js";
import { offer, readOne } from "./confirm.js";
import { arrivalWords, delayWords, followerWords, holdWords, releaseWords, UNDER_WAY } from "./consequences.js";
import { count } from "./words.js";

// The route's order has stopped it for what is missing, so a release sends nothing.
export const hasWaitedTooLong = (group) => group.state === "blocked" && group.waiting_for != null;

export const mayBeReleased = (group) => ["blocked", "retrying", "held"].includes(group.state);

function question(group, action, label, done, rest) {
  async function run({ note }) {
    await act(action, { route: group.route, key: group.group_key, note, seen: group.version });
    return done;
  }
  return { label, run, ...rest };
}

function goesOn({ state, release_waits_for }) {
  if (state === "held") return "It goes on once released.";
  return release_waits_for === "the route to be resumed"
    ? "It goes on once the route is resumed."
    : "The group goes on.";
}

function release(group) {
  const isHeld = group.state === "held";
  return (
    mayBeReleased(group) &&
    !hasWaitedTooLong(group) &&
    question(group, "release", isHeld ? "End the hold" : "Release", "Released.", {
      title: isHeld ? "End the hold, and release this group?" : "Release this group?",
      text: [
        holdWords(group),
        releaseWords(group),
        delayWords(group),
        arrivalWords(group.may_have_arrived_count, group.message_count),
      ],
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
  return (
    group.gap &&
    !group.is_in_line &&
    question(group, "pass_gap", "Stop waiting", goesOn(group), {
      title: `Go on without ${group.gap}?`,
      text: ["What comes of this gap later will be kept here and not sent.", holdWords(group), goesOn(group)],
      isDangerous: true,
    })
  );
}

function restartOrder(group) {
  return (
    group.last_error?.includes("call restart_order") &&
    question(group, "restart_order", "Take as new", goesOn(group), {
      title: "Has the sender started again?",
      text: [
        "The messages that were kept will be sent as new ones. Skip any that are copies first.",
        holdWords(group),
        goesOn(group),
      ],
      isDangerous: true,
    })
  );
}

function hold(group) {
  return (
    group.state !== "held" &&
    question(group, "hold", "Hold", "Held.", {
      title: "Hold this group?",
      text: ["Nothing of it will be sent until somebody releases it.", UNDER_WAY],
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
        group.message_count === 1
          ? `Message ${group.head_message_id} will not be sent. It stays in the history.`
          : `All from message ${group.head_message_id} on will not be sent. They stay in the history.`,
        arrivalWords(group.may_have_arrived_count, group.message_count),
        followerWords(group),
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
