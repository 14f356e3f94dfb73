// One group: why it stopped, its messages in order, and its history.
import { address, callout, empty, facts, h, heading, link, pager } from "./dom.js";
import { groupActions, hasWaitedTooLong } from "./group_actions.js";
import { historyList } from "./history.js";
import { holdButton } from "./holding.js";
import { layOut } from "./layout.js";
import { formatOf } from "./validity.js";
import { messagePanel } from "./message.js";
import { ago, badge, count, exactTime, GROUP_STATES, groupName, number, quoted, ROUTE_STATES } from "./words.js";

const PAGE_SIZE = 25;
// The states in which Siding goes on by itself, unless its route stands still.
const GOES_ON = ["ready", "retrying", "waiting"];

// What keeps the whole route from sending, if anything.
function routeTrouble({ route, state, cause, paused_by }) {
  if (state === "running") return null;
  const name = link(`The route ${route}`, "#overview");
  const why = quoted(cause ?? (paused_by && `by ${paused_by}`));
  return callout("warn", name, " is not running as usual: ", badge(ROUTE_STATES, state), " ", why);
}

function stateWords(group, route) {
  if (hasWaitedTooLong(group))
    return "What it was waiting for has not come in time. It goes on by itself if that still comes.";
  if (group.state === "blocked" && group.kind === "no_key")
    return "These messages have no key, and are never sent from here. Fix, move or skip each one.";
  if (group.state === "blocked" && group.is_failure_gone)
    return "The message that failed has been skipped or moved, or has expired. The others go on when the group is released.";
  if (group.state === "ready" && (group.waiting_for || route?.state !== "running"))
    return "Nothing is wrong with this group. Its messages wait until its route sends them.";
  return GROUP_STATES[group.state]?.[2];
}

function summary(group, route) {
  const answer = !group.last_error?.endsWith(group.last_response?.trim()) && group.last_response;
  return h(
    "section",
    { class: "card", "aria-label": "Why it is parked" },
    h("p", { class: "why" }, stateWords(group, route)),
    route && routeTrouble(route),
    group.last_error && !group.is_failure_gone && callout("bad", quoted(group.last_error)),
    facts([
      ["Route", group.route],
      ["Messages", number(group.message_count)],
      ["Parked", ago(group.oldest_at)],
      ["Attempts", group.attempts > 0 && number(group.attempts)],
      ["Next attempt", ago(group.next_attempt_at)],
      ["Waiting for", quoted(group.gap && !group.is_in_line ? group.gap : group.waiting_for)],
      ["Held by", quoted(group.held_by)],
      ["Note", quoted(group.note)],
    ]),
    answer && [
      h("h3", null, "The target's answer"),
      h("pre", { class: "answer", tabindex: 0 }, layOut(answer, formatOf(answer))),
    ],
  );
}

// Only a message that has itself failed, or was refused unsent. One that is first behind a gap or a skip has done nothing.
function isBlocking(group, message) {
  return (
    message.id === group.head_message_id &&
    group.state !== "ready" &&
    (message.last_error != null || (group.state === "blocked" && message.id === group.blocked_message_id))
  );
}

function timeline(page, group, messages, chosenId) {
  const { route, key, list, after, skip } = page.fields;
  const shown = messages.slice(0, PAGE_SIZE);
  const at = (place) => address("group", { route, key, list, ...place });
  const item = (message) =>
    h(
      "li",
      { class: isBlocking(group, message) && "blocking", "data-key": message.id },
      h(
        "a",
        { href: at({ after, skip, message: message.id }), "aria-current": message.id === chosenId && "true" },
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
    pager(null, ["First", (after || skip) && at()], ["Later", messages.length > PAGE_SIZE && at(next)]),
  );
}

function wayBack({ route, list }) {
  return list
    ? link("Back to the list", address("groups", Object.fromEntries(new URLSearchParams(list))))
    : link(`Groups of ${route}`, address("groups", { route }));
}

function nothingParked(route) {
  const advice = route ? "Its messages are not held back." : "There is no such route, or you may not see it.";
  return [empty("Nothing of this group is parked", advice), route && routeTrouble(route)];
}

export async function groupPage(page) {
  const { route, key, after, skip } = page.fields;
  if (!route || !key)
    return { title: "Group", content: empty("The link is incomplete", link("Look for the group", "#groups")) };
  // The group comes first, so that its version is never newer than what is shown with it.
  const [group] = await page.read("group", { route, key });
  const [messages, history, [routeNow]] = await Promise.all([
    page.read("messages", { route, key, after, skip }),
    page.read("history", { route, key }),
    !group || GOES_ON.includes(group.state) ? page.read("route", { route }) : [],
  ]);
  const chosenId = (messages.find((each) => String(each.id) === page.fields.message) ?? messages[0])?.id;
  const [chosen] = group && chosenId ? await page.read("message", { id: chosenId }) : [];
  const list = group?.message_count > 0 && timeline(page, group, messages, chosenId);
  const panel = chosen && messagePanel(page, group, chosen);
  const content = [
    h("p", { class: "crumb" }, wayBack(page.fields)),
    heading(
      [h("h1", null, groupName(key)), group && badge(GROUP_STATES, group.state)],
      page.mayRepair(route) && (group ? groupActions(page, group) : holdButton(page, "Hold", { route, key })),
    ),
    group ? [summary(group, routeNow), h("div", { class: "split" }, list, panel)] : nothingParked(routeNow),
    h("section", { "aria-label": "History" }, h("h2", null, "History"), historyList(history, { route, key })),
  ];
  const isMoving = group?.state === "ready" && routeNow?.state === "running" && !group.waiting_for;
  return { title: key, content, refreshMs: isMoving ? 1000 : 5000 };
}
