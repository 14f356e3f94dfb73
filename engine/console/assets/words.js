// Siding's states, counts and times in a clerk's words.
import { address, h, link } from "./dom.js";

export const NO_KEY = "(no key)";

export const GROUP_STATES = {
  blocked: ["Blocked", "bad", "It needs a person. Nothing of it is sent until it is released."],
  retrying: ["Retrying", "warn", "It will be tried again by itself."],
  held: ["Held", "info", "A person has paused it. Nothing of it is sent until it is released."],
  waiting: ["Waiting", "info", "It is waiting for a missing message, or for its time."],
  ready: ["Ready", "good", "Its messages go in order, as soon as the route can send them."],
};

export const ROUTE_STATES = {
  running: ["Running", "good", "It takes messages in, and sends them on as they come."],
  paused: ["Paused", "info", "Nothing is sent until somebody resumes it."],
  halted: ["Halted", "bad", "Siding has stopped, because going on could lose messages or change their order."],
  maintenance: ["Maintenance", "info", "It is in its maintenance window, and will go on by itself."],
  source_away: [
    "Source away",
    "bad",
    "The source cannot be read, so new messages do not come in. Siding keeps trying.",
  ],
  outage: ["Target away", "bad", "The target is taking no messages. They wait safely, and follow when it is back."],
  failing: ["Failing", "bad", "What has come in lately has not got through."],
  slow: ["No answer yet", "warn", "Siding is waiting for an answer, and its time limit has not run out."],
  throttled: [
    "Slowed down",
    "warn",
    "The target asks for fewer requests, so messages go only as fast as it takes them.",
  ],
  full: ["Full", "bad", "Too much is parked, so no new message is taken in. Release or skip groups to make room."],
  stopped: ["Stopped", "bad", "Siding is not running for this route. Messages wait safely."],
};

export function badge(states, state) {
  const [label, tone] = states[state] ?? [state, "info"];
  return h("span", { class: `badge ${tone}` }, label);
}

export function number(value) {
  return value == null ? "–" : value.toLocaleString();
}

export function count(value, noun) {
  return `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
}

// A format is slow to make, and a list has a time in each row.
const EXACT_TIME = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });
const RELATIVE_TIME = new Intl.RelativeTimeFormat("en", { numeric: "auto" });

export function exactTime(time) {
  const date = new Date(time);
  return isNaN(date) ? String(time) : EXACT_TIME.format(date);
}

const UNITS = [
  ["day", 86400],
  ["hour", 3600],
  ["minute", 60],
  ["second", 1],
];

export function ago(time) {
  if (time == null) return null;
  const seconds = (new Date(time) - Date.now()) / 1000;
  const [unit, size] = UNITS.find(([, size]) => Math.abs(seconds) >= size) ?? UNITS.at(-1);
  const words = RELATIVE_TIME.format(Math.trunc(seconds / size), unit);
  return h("time", { datetime: time, title: exactTime(time) }, words);
}

// Text from outside, kept from changing the direction of what is around it.
export function quoted(text) {
  return text == null ? null : h("bdi", null, text);
}

// The database spells a key with a space at either end in hex. A clerk gets its letters, with those spaces made visible.
export function groupName(key) {
  if (!/^\\x([0-9a-f]{2})+$/.test(key)) return quoted(key);
  const text = new TextDecoder().decode(Uint8Array.from(key.slice(2).match(/../g), (pair) => parseInt(pair, 16)));
  const isPadded = /^ | $/.test(text) && !/[\p{Cc}\ufffd]/u.test(text);
  const visible = text.replace(/^ +| +$/g, (spaces) => "␣".repeat(spaces.length));
  return isPadded ? h("bdi", { title: key }, visible) : quoted(key);
}

// `list` is the query of the list of groups that has the link, for the way back.
export function groupLink(route, key, list) {
  return link(groupName(key), address("group", { route, key, list }));
}
