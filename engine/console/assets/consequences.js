// What follows from an action, in the words that several questions share.
import { count, quoted } from "./words.js";

export const UNDER_WAY = "A request that is under way still finishes.";
export const FOLLOWERS = "Messages of other groups that wait only for this will go on.";

export function holdWords({ state, held_by, note }) {
  return (
    state === "held" && ["The group is held", held_by && [" by ", quoted(held_by)], note && [": ", quoted(note)], "."]
  );
}

export function delayWords({ release_waits_for }) {
  return release_waits_for && ["That has to wait for ", quoted(release_waits_for), "."];
}

// Says that `some` of `all` messages may be at the target.
export function arrivalWords(some, all) {
  const which = all === 1 ? "It" : `${count(some, "message")} of these`;
  return (
    some > 0 && `${which} may already have arrived: Siding does not know how an earlier try ended. Check at the target.`
  );
}

export function followerWords({ kind }) {
  return kind !== "ordinary" && FOLLOWERS;
}

export function noKeyWords(messageCount) {
  return messageCount === 1
    ? "Siding reads the message without a key again. It moves to its group if it has a key now, and is blocked again if not."
    : `Siding reads the ${count(messageCount, "message")} without a key again. Corrected ones move to their groups, ` +
        "and the rest is blocked again at the first that still has no key.";
}

export function unsplitWords(messageCount) {
  return messageCount === 1
    ? "Siding tries again to split the batch. Its records then go to their groups, or it is blocked again."
    : `Siding tries again to split the ${count(messageCount, "message")}, in order. Their records go to their groups, ` +
        "and the rest is blocked again at the first that cannot be split.";
}

export function releaseWords({ kind, message_count, is_in_line, has_unplaced, gap, last_error }) {
  if (message_count === 0 && kind !== "ordinary") return "Nothing of it is parked, so nothing is sent.";
  if (message_count === 0) return "Nothing of it is parked. Its next messages will be sent as they come.";
  if (kind === "no_key") return `Nothing is sent from this group. ${noKeyWords(message_count)}`;
  if (kind === "unsplit") return unsplitWords(message_count);
  if (gap) return `It lacks ${gap}. What comes after that is not sent until the gap is filled or given up.`;
  if (!is_in_line || has_unplaced)
    return "Siding will look at its messages again, and send those that the route's order lets through.";
  if (last_error?.startsWith("the message has "))
    return "If its first message is still over the size limit, nothing is sent, and the group is blocked again.";
  return message_count === 1
    ? "Its message will be sent as it is, and then any that come later."
    : `Its ${count(message_count, "message")} will be sent as they are, in the order shown, and then any that come later.`;
}
