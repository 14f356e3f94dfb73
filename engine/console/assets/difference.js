// Shows how two bodies differ, line by line.
import { align, hunksOf } from "./align.js";
import { h } from "./dom.js";
import { layOut } from "./layout.js";
import { mergeEdit, plain } from "./merge.js";
import { wordsOf } from "./pieces.js";
import { formatOf } from "./validity.js";
import { count } from "./words.js";

const CONTEXT_LINES = 3;
const CONTEXT_CHARACTERS = 200;
const CHANGED_LINES_MAX = 2000;
const LINE_ENDS = new Map([
  ["\r\n", "CR LF"],
  ["\r", "CR"],
  ["\n", "LF"],
]);

const withoutEnd = (line) => line.replace(/\r?\n$|\r$/, "");

function shortened(same) {
  const text = withoutEnd(same);
  if (text.length <= 3 * CONTEXT_CHARACTERS) return text;
  return `${text.slice(0, CONTEXT_CHARACTERS)} … ${text.slice(-CONTEXT_CHARACTERS)}`;
}

// One side of a changed line, with marks on what the other side lacks. `side` is "gone" or "come".
function marked(words, hunks, side) {
  const line = h(side === "gone" ? "del" : "ins");
  let same = "";
  for (const hunk of hunks) {
    if (hunk[side].length > 0) {
      const changed = hunk[side].map((i) => words[i]);
      const end = LINE_ENDS.get(changed.at(-1));
      const mark = h("mark", null, withoutEnd(changed.join("")), end && h("span", { class: "line-end" }, end));
      line.append(shortened(same), mark);
      same = "";
    }
    if (hunk.kept) same += words[hunk.kept[side === "gone" ? 0 : 1]];
  }
  line.append(shortened(same));
  return line;
}

// Returns the line as it was and as it is. Either may be missing.
function changedLine(old, fresh) {
  if (old == null) return [null, h("ins", null, withoutEnd(fresh))];
  if (fresh == null) return [h("del", null, withoutEnd(old)), null];
  const [before, after] = [wordsOf(old), wordsOf(fresh)];
  const hunks = hunksOf(align(before, after));
  return [marked(before, hunks, "gone"), marked(after, hunks, "come")];
}

// The layout is easier to read, and is used only if it hides no change of white space or of a line end.
function linesOf(before, after) {
  const format = formatOf(before);
  const showsAll =
    format !== "text" && formatOf(after) === format && mergeEdit(before, layOut(after, format), format) === after;
  const texts = showsAll ? [before, after].map((text) => plain(layOut(text, format))) : [before, after];
  return texts.map((text) => text.match(/[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+/g) ?? []);
}

export function difference(before, after) {
  const [old, fresh] = linesOf(before, after);
  const hunks = hunksOf(align(old, fresh));
  const sizeOf = (hunk) => Math.max(hunk.gone.length, hunk.come.length);
  const isNear = (n) => hunks.slice(Math.max(n + 1 - CONTEXT_LINES, 0), n + 1 + CONTEXT_LINES).some(sizeOf);
  const shown = h("pre", { class: "difference", tabindex: 0, role: "region", "aria-label": "The change" });
  const gap = (text) => shown.append(h("span", { class: "gap" }, text));
  let room = CHANGED_LINES_MAX;
  for (const [n, hunk] of hunks.entries()) {
    const length = Math.min(sizeOf(hunk), room);
    const lines = Array.from({ length }, (_, k) => changedLine(old[hunk.gone[k]], fresh[hunk.come[k]]));
    for (const side of [0, 1]) shown.append(...lines.map((both) => both[side]).filter(Boolean));
    room -= length;
    if (room === 0) break;
    if (hunk.kept && isNear(n)) shown.append(h("span", null, shortened(old[hunk.kept[0]])));
    else if (hunk.kept && (n === 0 || isNear(n - 1))) gap("…");
  }
  const hidden = hunks.reduce((sum, hunk) => sum + sizeOf(hunk), 0) - CHANGED_LINES_MAX;
  if (hidden > 0) gap(`… and ${count(hidden, "more changed line")}`);
  return shown;
}
