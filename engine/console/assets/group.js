// One group: why it stopped, its messages in order, and its history.
import { act } from "./api.js";
import { confirm } from "./dialog.js";
import { address, button, empty, facts, h, pager } from "./dom.js";
import { historyList } from "./history.js";
import { layOut } from "./layout.js";
import { formatOf } from "./validity.js";
import { messagePanel } from "./message.js";
import { ago, badge, count, exactTime, GROUP_STATES, number, quoted } from "./words.js";

const PAGE_SIZE = 25;

function actions(page, group) {
  const { route, group_key: key, state, waiting_for } = group;
  const messages = count(group.message_count, "message");
  function offer(label, question, fields, done, options) {
    async function run({ note }) {
      await act(question, { route, key, note, ...fields });
      return done;
    }
    return button(label, () => confirm(page, { label, run, ...options }));
  }
  return [
    ["blocked", "retrying", "held"].includes(state) &&
      offer("Release", "release", {}, "Released.", {
        title: "Release this group?",
        text: [`Its ${messages} will be sent as they are, in order.`],
      }),
    waiting_for?.startsWith("number") &&
      offer("Stop waiting", "pass_gap", { waiting_for }, "The group goes on.", {
        title: `Go on without ${waiting_for}?`,
        text: ["If it comes later, it will be kept here and not sent."],
        isDangerous: true,
      }),
    group.last_error?.includes("call restart_order") &&
      offer("Take as new", "restart_order", { count: group.message_count }, "The group goes on.", {
        title: "Has the sender started again?",
        text: ["The messages that were kept will be sent as new ones. Skip any that are copies first."],
        isDangerous: true,
      }),
    state !== "held" &&
      offer("Hold", "hold", {}, "Held.", {
        title: "Hold this group?",
        text: ["Nothing of it will be sent until somebody releases it."],
      }),
    group.message_count > 0 &&
      offer("Skip all", "skip_group", { count: group.message_count }, `Skipped ${messages}.`, {
        title: `Skip ${messages}?`,
        text: ["They will never be delivered. They stay in the history."],
        isDangerous: true,
      }),
  ];
}

function summary(group) {
  const answer = !group.last_error?.endsWith(group.last_response?.trim()) && group.last_response;
  return h(
    "section",
    { class: "card", "aria-label": "Why it is parked" },
    h("p", { class: "why" }, GROUP_STATES[group.state]?.[2]),
    group.last_error && h("p", { class: "callout bad" }, quoted(group.last_error)),
    facts([
      ["Route", group.route],
      ["Messages", number(group.message_count)],
      ["Parked", ago(group.oldest_at)],
      ["Attempts", group.attempts > 0 && number(group.attempts)],
      ["Next attempt", ago(group.next_attempt_at)],
      ["Waiting for", quoted(group.waiting_for)],
      ["Note", quoted(group.note)],
    ]),
    answer && [
      h("h3", null, "The target's answer"),
      h("pre", { class: "answer", tabindex: 0 }, layOut(answer, formatOf(answer))),
    ],
  );
}

function isBlocking(group, message) {
  return (
    message.id === group.head_message_id &&
    group.state !== "ready" &&
    (message.last_error != null || group.state === "blocked")
  );
}

function timeline(page, group, messages, chosenId) {
  const { route, key, after, skip } = page.fields;
  const shown = messages.slice(0, PAGE_SIZE);
  const item = (message) =>
    h(
      "li",
      { class: isBlocking(group, message) && "blocking" },
      h(
        "a",
        {
          href: address("group", { route, key, after, skip, message: message.id }),
          "aria-current": message.id === chosenId && "true",
        },
        h("strong", null, `Message ${message.id}`),
        isBlocking(group, message) && h("span", { class: "badge bad" }, "Blocking"),
        message.edited && h("span", { class: "badge info" }, "Edited"),
        message.position == null && h("span", { class: "badge info" }, "Not in line yet"),
        h("small", null, exactTime(message.received_at)),
        h("code", null, message.size == null ? "No body" : (message.preview ?? count(message.size, "byte"))),
      ),
    );
  const next = {
    after: shown.findLast((each) => each.position != null)?.position ?? after,
    skip: Number(skip ?? 0) + shown.filter((each) => each.position == null).length,
  };
  return h(
    "section",
    { "aria-label": "Messages" },
    h("h2", null, "Messages, in order"),
    h("ol", { class: "timeline" }, shown.map(item)),
    pager(
      null,
      ["First", (after || skip) && address("group", { route, key })],
      ["Later", messages.length > PAGE_SIZE && address("group", { route, key, ...next })],
    ),
  );
}

export async function groupPage(page) {
  const { route, key, after, skip } = page.fields;
  if (!route || !key)
    return {
      title: "Group",
      content: empty("The link is incomplete", h("a", { href: "#groups" }, "Look for the group")),
    };
  const [[group], messages, history] = await Promise.all([
    page.read("group", { route, key }),
    page.read("messages", { route, key, after, skip }),
    page.read("history", { route, key }),
  ]);
  const chosenId = (messages.find((each) => String(each.id) === page.fields.message) ?? messages[0])?.id;
  const [chosen] = group && chosenId ? await page.read("message", { id: chosenId }) : [];
  const content = [
    h("p", { class: "crumb" }, h("a", { href: address("groups", { route }) }, `Groups of ${route}`)),
    h(
      "div",
      { class: "heading" },
      h("h1", null, quoted(key)),
      group && badge(GROUP_STATES, group.state),
      h("div", { class: "actions" }, group && page.mayRepair(route) && actions(page, group)),
    ),
    group
      ? [
          summary(group),
          h(
            "div",
            { class: "split" },
            group.message_count > 0 && timeline(page, group, messages, chosenId),
            chosen && messagePanel(page, group, chosen),
          ),
        ]
      : empty(
          "Nothing of this group is parked",
          page.routes.includes(route)
            ? "Its messages are flowing normally."
            : "There is no such route, or you may not see it.",
        ),
    h("section", { "aria-label": "History" }, h("h2", null, "History"), historyList(history, { route, key })),
  ];
  return { title: key, content, refreshMs: { ready: 1000, retrying: 5000, waiting: 5000 }[group?.state] };
}
