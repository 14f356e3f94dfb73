// Lays bodies out for reading. JSON is never parsed and written again, which would round long numbers and drop
// repeated keys.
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

export function startsLine(format, text, previous) {
  return STEP[format](text, previous).breaks;
}

export function hexLines(hex) {
  return (hex.match(/.{1,32}/g) ?? []).map((line) => line.match(/../g).join(" ")).join("\n");
}

export function hexDump(hex) {
  const letter = (code) => (code >= 32 && code < 127 ? String.fromCharCode(code) : ".");
  const dump = (line, i) => {
    const letters = line.replace(/.. ?/g, (byte) => letter(parseInt(byte, 16)));
    return `${(i * 16).toString(16).padStart(6, "0")}  ${line.padEnd(47)}  ${letters}`;
  };
  return hex === "" ? "" : hexLines(hex).split("\n").map(dump).join("\n");
}
