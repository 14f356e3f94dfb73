// Each route: its state and why, its recent past, and what needs a person.
import { charts } from "./chart.js";
import { address, button, callout, empty, facts, h, heading, link } from "./dom.js";
import { pauseButton } from "./pausing.js";
import { ago, badge, count, number, quoted, ROUTE_STATES } from "./words.js";

const SPANS = {
  hour: { label: "Last hour", minutes: 60, step: 1 },
  day: { label: "Last 24 hours", minutes: 1440, step: 15 },
};

// An outage is not always silence: the target may answer, and refuse Siding's login.
function stateWords({ state, cause }) {
  return state === "outage" && /\bHTTP (401|403|407)\b/.test(cause)
    ? "Siding's login at the target is refused. Messages wait safely, and follow when it is accepted again."
    : ROUTE_STATES[state]?.[2];
}

function why(route) {
  const { state, pause, cause, state_since, source_is_up } = route;
  return h(
    "p",
    { class: "why" },
    stateWords(route),
    pause && [" Paused by ", quoted(pause.actor), pause.note && [": ", quoted(pause.note)], "."],
    cause && [" The cause: ", quoted(cause), "."],
    state !== "running" && state_since && [" It began ", ago(state_since), "."],
    state !== "source_away" && source_is_up === false && " Its source cannot be read at present.",
  );
}

// While the state has a cause, that is the error that matters.
function earlierError({ cause, last_error, last_error_at }) {
  return !cause && last_error && [ago(last_error_at) ?? "at an unknown time", ": ", quoted(last_error)];
}

function dropped(reasons) {
  const counts = Object.entries(reasons).map(([reason, total]) => `${number(total)} (${reason})`);
  return counts.length > 0 && counts.join(", ");
}

function lastDrain(run) {
  if (!run) return null;
  const result = `${number(run.delivered)} delivered, ${number(run.failed)} failed`;
  return [
    ago(run.started_at),
    `, ${run.outcome}: ${result}`,
    run.remaining != null && `, ${number(run.remaining)} left`,
  ];
}

function callForHelp({ route, blocked_count }) {
  const words = `${count(blocked_count, "group")} ${blocked_count === 1 ? "needs" : "need"} a person`;
  const blocked = link(words, address("groups", { route, state: "blocked" }));
  return callout("bad", blocked, " · ", link("See why", address("reasons", { route })));
}

function card(page, route, samples, span) {
  const name = route.route;
  const own = samples.filter((each) => each.route === name);
  return h(
    "section",
    { class: "card", "aria-label": name },
    heading([h("h2", null, name), badge(ROUTE_STATES, route.state)], page.mayRepair(name) && pauseButton(page, route)),
    why(route),
    route.blocked_count > 0 && callForHelp(route),
    charts(route, own, span),
    facts([
      ["Parked groups", link(number(route.group_count), address("groups", { route: name }))],
      ["Oldest parked", ago(route.oldest_at)],
      ["Last delivery", ago(route.last_delivered_at) ?? "none yet"],
      ["Last drain run", lastDrain(route.last_drain) ?? "none"],
      ["Statements that touched no row", route.no_rows_count > 0 && number(route.no_rows_count)],
      ["Dropped by its rules", dropped(route.dropped_by_reason)],
      ["Files set aside in 24 hours", route.set_aside_count > 0 && number(route.set_aside_count)],
      ["Earlier error", earlierError(route)],
    ]),
  );
}

function urgency({ state, blocked_count }) {
  if (ROUTE_STATES[state]?.[1] === "bad") return 3;
  if (blocked_count > 0) return 2;
  return state === "running" ? 0 : 1;
}

// Trouble comes first. A refresh keeps the order that is shown, or another route's button could slip under the pointer.
function inOrder(routes, memory) {
  memory.places ??= new Map();
  for (const { route } of routes.toSorted((a, b) => urgency(b) - urgency(a))) {
    if (!memory.places.has(route)) memory.places.set(route, memory.places.size);
  }
  return routes.toSorted((a, b) => memory.places.get(a.route) - memory.places.get(b.route));
}

function sortButton(page, routes) {
  function sortAnew() {
    page.memory.places = null;
    page.changed(null);
  }
  const isOutOfOrder = routes.some((route, i) => i > 0 && urgency(route) > urgency(routes[i - 1]));
  return isOutOfOrder && button("Show trouble first", sortAnew, "primary");
}

export async function overviewPage(page) {
  const chosen = page.fields.span === "day" ? "day" : "hour";
  const span = SPANS[chosen];
  const [found, samples] = await Promise.all([
    page.read("routes"),
    page.read("activity", { minutes: span.minutes, step: span.step }),
  ]);
  const routes = inOrder(found, page.memory);
  const choice = ([name, { label }]) =>
    h("a", { href: address("overview", { span: name }), "aria-current": name === chosen && "true" }, label);
  const content = [
    h(
      "div",
      { class: "heading" },
      h("h1", null, "Overview"),
      sortButton(page, routes),
      h("nav", { class: "actions tabs", "aria-label": "Time span" }, Object.entries(SPANS).map(choice)),
    ),
    routes.map((route) => card(page, route, samples, span)),
    routes.length === 0 && empty("No routes to show", "None has been set up, or your login has not been granted one."),
  ];
  return { title: "Overview", content };
}
