// Skips a message, or moves it to a group. A subject is {group, message}.
import { act } from "./api.js";
import { confirm, readOne } from "./confirm.js";
import { arrivalWords, delayWords, followerWords, holdWords } from "./consequences.js";
import { checkbox } from "./dialog.js";
import { h } from "./dom.js";
import { groupField } from "./group_field.js";

// The group comes first, so that its version is never newer than the message.
export async function rereadMessage({ id, route, group_key }) {
  const group = await readOne("group", { route, key: group_key });
  const message = await readOne("message", { id });
  return group && message?.group_key === group_key && { group, message };
}

const DONE = { release: "Skipped, and the group is released.", hold: "Skipped, and the group is held." };

// A release sends nothing from (no key), so there is no choice to make there.
function skip({ group, message: { id, edited, may_have_arrived } }, thenRelease) {
  const hasChoice =
    id === group.head_message_id &&
    group.is_in_line &&
    group.message_count > 1 &&
    group.kind !== "no_key" &&
    ["blocked", "retrying"].includes(group.state);
  return {
    title: `Skip message ${id}?`,
    text: [
      edited && "Somebody has corrected this message.",
      "It will not be sent. It stays in the history.",
      may_have_arrived && arrivalWords(1, 1),
      followerWords(group),
      group.state === "held" && [holdWords(group), " The hold stays."],
    ],
    extra: hasChoice && [
      thenRelease,
      h("p", { class: "lead" }, delayWords(group), " Without the tick, the group is held."),
    ],
    label: "Skip",
    isDangerous: true,
    async run({ note, release }) {
      const choice = release ? "release" : "hold";
      const afterwards = hasChoice ? choice : null;
      await act("skip_message", { id, note, afterwards, seen: group.version });
      return DONE[afterwards] ?? "Skipped.";
    },
  };
}

export function askToSkip(page, group, message) {
  const verb = group.kind === "unsplit" ? "split" : "send";
  const thenRelease = checkbox("release", `Then ${verb} the messages that wait behind it`, true);
  const ask = (subject) => skip(subject, thenRelease);
  confirm(page, { group, message }, ask, () => rereadMessage(message));
}

function move({ group, message: { id, regrouped } }, name) {
  return {
    title: `Move message ${id} to a group?`,
    text: [
      "That group is then held, so that you can check the order. Until you release it, the message can be moved again.",
      regrouped && group.state === "held" && "The group that it leaves stays held.",
      followerWords(group),
    ],
    extra: name.element,
    label: "Move",
    async run(fields) {
      await name.check(fields);
      await act("regroup", { id, key: fields.key, note: fields.note, seen: group.version });
      return `Moved to “${fields.key}”, which is now held.`;
    },
  };
}

export function askToMove(page, group, message) {
  const newWords = (typed) => `Make a new group ${typed}`;
  const name = groupField(() => group.route, newWords);
  const ask = (subject) => move(subject, name);
  confirm(page, { group, message }, ask, () => rereadMessage(message));
}
