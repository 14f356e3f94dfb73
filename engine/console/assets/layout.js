// Lays bodies out for reading, and takes an edit of that layout back into the original. JSON is never parsed and
// written again, which would round long numbers and drop repeated keys.
import { align } from "./align.js";
import { piecesOf } from "./pieces.js";

const INDENT_MAX = 40;

// Each returns how the piece changes the depth before and after itself, and whether it starts a line.
const STEP = {
  json(text, previous) {
    const closes = text === "}" || text === "]";
    const follows = previous === "{" || previous === "[";
    return {
      before: closes ? -1 : 0,
      after: text === "{" || text === "[" ? 1 : 0,
      breaks: closes ? !follows : follows || previous === ",",
    };
  },
  xml(text, previous) {
    const opens = (tag) => /^<[^/!?]/.test(tag) && !tag.endsWith("/>");
    const isMarkup = (piece) => piece.startsWith("<") && !piece.startsWith("<![");
    const closes = text.startsWith("</");
    return {
      before: closes ? -1 : 0,
      after: opens(text) ? 1 : 0,
      breaks: isMarkup(text) && isMarkup(previous) && !(closes && opens(previous)),
    };
  },
};

export function layOut(body, format) {
  if (format === "text") return body;
  let depth = 0;
  let previous = "";
  let out = "";
  for (const { gap, text } of piecesOf(body, format).slice(0, -1)) {
    const { before, after, breaks } = STEP[format](text, previous);
    depth += before;
    if (breaks) out += `\n${"  ".repeat(Math.min(Math.max(depth, 0), INDENT_MAX))}`;
    else if (format === "json") out += previous === ":" ? " " : "";
    else if (previous !== "") out += gap;
    out += text;
    depth += after;
    previous = text;
  }
  return out;
}

// Every piece that the person left alone stays byte for byte, with its white space and line ends.
export function mergeEdit(original, edited, format) {
  const [old, fresh] = [piecesOf(original, format), piecesOf(edited, format)];
  const plain = (text) => text.replace(/\r\n?/g, "\n");
  const lineEnd = /\r\n|\r|\n/.exec(original)?.[0] ?? "\n";
  const inOwnLineEnds = (text) => plain(text).replaceAll("\n", lineEnd);
  // Beside text, and inside an element that has nothing else, XML's white space is content.
  const isContent = (pieces, i) =>
    format === "xml" && i > 0 && pieces[i].text !== "" && !STEP.xml(pieces[i].text, pieces[i - 1].text).breaks;
  const keys = (pieces) => pieces.map(({ gap, text }, i) => plain(isContent(pieces, i) ? gap + text : text));
  let out = "";
  let spareGaps = [];
  for (const [i, j] of align(keys(old), keys(fresh))) {
    if (j == null) {
      spareGaps.push(isContent(old, i) ? "" : old[i].gap);
      continue;
    }
    let gap = i == null ? (spareGaps.shift() ?? "") : old[i].gap;
    if (j === 0) gap = old[0].gap;
    else if (format === "text") gap ||= lineEnd;
    else if (isContent(fresh, j) && plain(gap) !== plain(fresh[j].gap)) gap = inOwnLineEnds(fresh[j].gap);
    out += gap + (i == null ? inOwnLineEnds(fresh[j].text) : old[i].text);
    if (i != null) spareGaps = [];
  }
  return out;
}

export function hexLines(hex) {
  return (hex.match(/.{1,32}/g) ?? []).map((line) => line.match(/../g).join(" ")).join("\n");
}

export function hexDump(hex) {
  const letter = (code) => (code >= 32 && code < 127 ? String.fromCharCode(code) : ".");
  const dump = (line, i) => {
    const letters = line
      .split(" ")
      .map((byte) => letter(parseInt(byte, 16)))
      .join("");
    return `${(i * 16).toString(16).padStart(6, "0")}  ${line.padEnd(47)}  ${letters}`;
  };
  return hex === "" ? "" : hexLines(hex).split("\n").map(dump).join("\n");
}
