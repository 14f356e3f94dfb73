// Small charts of a route's recent past. They show what was counted, and scale nothing up.
import { h, svg } from "./dom.js";
import { exactTime, number } from "./words.js";

const WIDTH = 300;
const HEIGHT = 56;
const MINUTE_MS = 60000;
const TICKS = 4;

// The span ends with the step that is under way. `share` is how far along it a time is, from 0 to 1.
function scaleOf({ minutes, step }) {
  const [spanMs, stepMs] = [minutes * MINUTE_MS, step * MINUTE_MS];
  const endMs = (Math.floor(Date.now() / stepMs) + 1) * stepMs;
  const share = (time) => Math.min(Math.max(1 - (endMs - time) / spanMs, 0), 1);
  const x = (time) => (share(time) * WIDTH).toFixed(1);
  return { spanMs, stepMs, endMs, share, x, width: (stepMs / spanMs) * WIDTH };
}

// Round times on the person's own clock. One at the very edge would run into the next chart.
function axis({ spanMs, stepMs, endMs, share }) {
  const ticks = [];
  for (let time = endMs - spanMs; time < endMs; time += stepMs) {
    const date = new Date(time);
    const isRound = (date.getHours() * 60 + date.getMinutes()) % (spanMs / MINUTE_MS / TICKS) === 0;
    if (!isRound || share(time) < 0.04 || share(time) > 0.96) continue;
    const x = `${(share(time) * 100).toFixed(1)}%`;
    const label = date.toLocaleTimeString(undefined, { timeStyle: "short" });
    ticks.push(svg("line", { x1: x, x2: x, y2: 4 }), svg("text", { x, y: 16 }, label));
  }
  return svg("svg", { class: "axis" }, ticks);
}

// Points are [milliseconds, value].
function bars(points, { x, width }, y) {
  return points.map(([time, amount]) =>
    svg("rect", { class: "bar", x: x(time), y: y(amount), width: width * 0.8, height: HEIGHT - y(amount) }),
  );
}

// The line breaks where nothing was running.
function line(points, { x, stepMs }, y) {
  const runs = [];
  points.forEach((point, i) => {
    if (i === 0 || point[0] - points[i - 1][0] > 2.5 * stepMs) runs.push([]);
    runs.at(-1).push(point);
  });
  return runs.map((run) => {
    const path = run.map(([time, amount]) => `${x(time)},${y(amount)}`).join(" L");
    return [
      svg("path", { class: "area", d: `M${x(run[0][0])},${HEIGHT} L${path} V${HEIGHT} Z` }),
      svg("path", { class: "line", d: `M${path} h0` }),
    ];
  });
}

function chart({ title, value, points, draw, unit = "" }, scale) {
  const known = points.filter(([, amount]) => amount != null);
  const highest = Math.max(0, ...known.map(([, amount]) => amount));
  const y = (amount) => (HEIGHT - 1 - (amount / (highest || 1)) * (HEIGHT - 5)).toFixed(1);
  const tips = known.map(([time, amount]) => {
    const words = svg("title", null, `${exactTime(time)}: ${number(amount)}`);
    return svg("rect", { class: "tip", x: scale.x(time), width: scale.width, height: HEIGHT }, words);
  });
  const summary = known.length ? `highest ${number(highest)}${unit}` : "not measured";
  const plot = { class: "plot", viewBox: `0 0 ${WIDTH} ${HEIGHT}`, preserveAspectRatio: "none" };
  return h(
    "figure",
    { class: "chart" },
    h("figcaption", null, h("span", null, title), h("strong", null, number(value)), h("small", null, summary)),
    svg("svg", { ...plot, role: "img", "aria-label": `${title} over time, ${summary}` }, draw(known, scale, y), tips),
    axis(scale),
  );
}

export function charts(route, samples, span) {
  const scale = scaleOf(span);
  const past = (name) => samples.map((each) => [Date.parse(each.at), each[name]]);
  const level = (title, name, now) => ({ title, value: now, points: [...past(name), [Date.now(), now]], draw: line });
  const delivered = {
    title: `Delivered, ${span.label.toLowerCase()}`,
    value: samples.length ? samples.reduce((sum, each) => sum + each.delivered, 0) : null,
    points: past("delivered"),
    draw: bars,
    unit: span.step === 1 ? " in a minute" : ` in ${span.step} minutes`,
  };
  const figures = [
    delivered,
    level("Waiting at the source (lag)", "lag", route.lag),
    level("Parked messages", "parked", route.message_count),
  ].map((figure) => chart(figure, scale));
  return h("div", { class: "charts" }, figures);
}
