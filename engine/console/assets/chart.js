// A small chart of one figure over time.
import { h, svg } from "./dom.js";
import { exactTime, number } from "./words.js";

const WIDTH = 300;
const HEIGHT = 56;

// Points are [milliseconds, value]. The line breaks where nothing was running.
function runsOf(points, stepMs) {
  const runs = [];
  points.forEach((point, i) => {
    if (i === 0 || point[0] - points[i - 1][0] > 2.5 * stepMs) runs.push([]);
    runs.at(-1).push(point);
  });
  return runs;
}

export function chart({ title, value, points, spanMs, stepMs }) {
  const known = points.filter(([, y]) => y != null);
  const highest = Math.max(0, ...known.map(([, y]) => y));
  const x = (time) => Math.min(Math.max(WIDTH - ((Date.now() - time) / spanMs) * WIDTH, 0), WIDTH).toFixed(1);
  const y = (amount) => (HEIGHT - 2 - (amount / (highest || 1)) * (HEIGHT - 6)).toFixed(1);
  const shapes = runsOf(known, stepMs).map((run) => {
    const line = run.map(([time, amount]) => `${x(time)},${y(amount)}`).join(" L");
    return [
      svg("path", { class: "area", d: `M${x(run[0][0])},${HEIGHT} L${line} V${HEIGHT} Z` }),
      svg("path", { class: "line", d: `M${line} h0` }),
    ];
  });
  const width = (stepMs / spanMs) * WIDTH;
  const tips = known.map(([time, amount]) =>
    svg(
      "rect",
      { x: x(time - stepMs / 2), width, height: HEIGHT },
      svg("title", null, `${exactTime(time)}: ${number(amount)}`),
    ),
  );
  const summary = known.length ? `highest ${number(highest)}` : "not measured";
  return h(
    "figure",
    { class: "chart" },
    h("figcaption", null, h("span", null, title), h("strong", null, number(value)), h("small", null, summary)),
    svg(
      "svg",
      {
        viewBox: `0 0 ${WIDTH} ${HEIGHT}`,
        preserveAspectRatio: "none",
        role: "img",
        "aria-label": `${title} over time, ${summary}`,
      },
      shapes,
      tips,
    ),
  );
}
