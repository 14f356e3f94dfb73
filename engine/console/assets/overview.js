// Each route: its state and why, its recent past, and what needs a person.
import { chart } from "./chart.js";
import { address, empty, facts, h } from "./dom.js";
import { pauseButton } from "./pausing.js";
import { ago, badge, count, number, quoted, ROUTE_STATES } from "./words.js";

const SPANS = {
  hour: { label: "Last hour", minutes: 60, step: 1 },
  day: { label: "Last 24 hours", minutes: 1440, step: 15 },
};

function why({ state, pause, last_error, state_since }) {
  return h(
    "p",
    { class: "why" },
    ROUTE_STATES[state]?.[2],
    pause && [" Paused by ", quoted(pause.actor), pause.note && [": ", quoted(pause.note)], "."],
    state === "halted" && last_error && [" The cause: ", quoted(last_error), "."],
    state === "outage" && last_error && [" Last answer: ", quoted(last_error), "."],
    state !== "running" && state_since && [" It began ", ago(state_since), "."],
  );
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

function charts(route, samples, span) {
  const scale = { spanMs: span.minutes * 60000, stepMs: span.step * 60000 };
  const series = (name, now) => [...samples.map((each) => [Date.parse(each.at), each[name]]), [Date.now(), now]];
  const latest = samples.at(-1);
  const rate = route.state !== "stopped" && latest ? Math.round(latest.delivered) : null;
  return h(
    "div",
    { class: "charts" },
    chart({ title: "Delivered a minute", value: rate, points: series("delivered", rate), ...scale }),
    chart({ title: "Waiting at the source (lag)", value: route.lag, points: series("lag", route.lag), ...scale }),
    chart({
      title: "Parked messages",
      value: route.message_count,
      points: series("parked", route.message_count),
      ...scale,
    }),
  );
}

function card(page, route, samples, span) {
  const name = route.route;
  const blocked = route.blocked_count;
  return h(
    "section",
    { class: "card", "aria-label": name },
    h(
      "div",
      { class: "heading" },
      h("h2", null, name),
      badge(ROUTE_STATES, route.state),
      h("div", { class: "actions" }, page.mayRepair(name) && pauseButton(page, route)),
    ),
    why(route),
    blocked > 0 &&
      h(
        "p",
        { class: "callout bad" },
        h(
          "a",
          { href: address("groups", { route: name, state: "blocked" }) },
          `${count(blocked, "group")} ${blocked === 1 ? "needs" : "need"} a person`,
        ),
        " · ",
        h("a", { href: address("reasons", { route: name }) }, "See why"),
      ),
    charts(route, samples, span),
    facts([
      ["Parked groups", h("a", { href: address("groups", { route: name }) }, number(route.group_count))],
      ["Oldest parked", ago(route.oldest_at)],
      ["Last delivery", ago(route.last_delivered_at) ?? "none yet"],
      ["Last drain run", lastDrain(route.last_drain) ?? "none"],
      ["Statements that touched no row", route.no_rows_count > 0 && number(route.no_rows_count)],
      ["Last trouble", route.state !== "outage" && quoted(route.last_error)],
    ]),
  );
}

export async function overviewPage(page) {
  const chosen = page.fields.span === "day" ? "day" : "hour";
  const span = SPANS[chosen];
  const [routes, samples] = await Promise.all([
    page.read("routes"),
    page.read("activity", { minutes: span.minutes, step: span.step }),
  ]);
  const choice = ([name, { label }]) =>
    h("a", { href: address("overview", { span: name }), "aria-current": name === chosen && "true" }, label);
  const content = [
    h(
      "div",
      { class: "heading" },
      h("h1", null, "Overview"),
      h("nav", { class: "actions tabs", "aria-label": "Time span" }, Object.entries(SPANS).map(choice)),
    ),
    routes.map((route) =>
      card(
        page,
        route,
        samples.filter((each) => each.route === route.route),
        span,
      ),
    ),
    routes.length === 0 && empty("No routes to show", "None has been set up, or your login has not been granted one."),
  ];
  return { title: "Overview", content };
}
