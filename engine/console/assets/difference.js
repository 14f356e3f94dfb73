// Shows how two bodies differ, line by line.
import { align } from "./align.js";
import { h } from "./dom.js";
import { layOut } from "./layout.js";
import { formatOf } from "./validity.js";

const CONTEXT_LINES = 3;

// Marks the words that `other` does not have in the same place.
function marked(line, other) {
  if (other == null) return line;
  const words = (text) => text.match(/[\p{L}\p{N}]+|./gsu) ?? [];
  const own = words(line);
  return align(own, words(other))
    .filter(([i]) => i != null)
    .map(([i, j]) => (j == null ? h("mark", null, own[i]) : own[i]));
}

function linesOf(before, after) {
  const format = formatOf(before) === formatOf(after) ? formatOf(before) : "text";
  const laidOut = [layOut(before, format), layOut(after, format)];
  return (laidOut[0] === laidOut[1] ? [before, after] : laidOut).map((text) => text.split(/\r\n|\r|\n/));
}

export function difference(before, after) {
  const [old, fresh] = linesOf(before, after);
  const pairs = align(old, fresh);
  const isChange = (pair) => pair.includes(null);
  const isNear = (n) => pairs.slice(Math.max(n - CONTEXT_LINES, 0), n + CONTEXT_LINES + 1).some(isChange);
  const lines = pairs.map(([i, j], n) => {
    if (j == null) return h("del", null, marked(old[i], pairs[n + 1]?.[0] === null ? fresh[pairs[n + 1][1]] : null));
    if (i == null) return h("ins", null, marked(fresh[j], pairs[n - 1]?.[1] === null ? old[pairs[n - 1][0]] : null));
    if (isNear(n)) return h("span", null, old[i]);
    return (n === 0 || isNear(n - 1)) && h("span", { class: "gap" }, "…");
  });
  const shown = h("pre", { class: "difference", tabindex: 0, role: "region", "aria-label": "The change" });
  for (const line of lines) if (line) shown.append(line);
  return shown;
}
