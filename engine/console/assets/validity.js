// Tells JSON and XML from other text, and says where an edit has broken them.
import { piecesOf } from "./pieces.js";

// Null if the body is valid.
export function faultIn(body, format) {
  const bare = body.replace(/^\ufeff/, "");
  if (format === "xml") return xmlFault(bare);
  if (format === "text" || parses(bare)) return null;
  return `This is not valid JSON. Check the quotes, commas and brackets near line ${jsonFaultLine(bare)}.`;
}

function parses(json) {
  try {
    JSON.parse(json);
    return true;
  } catch {
    return false;
  }
}

// Browsers do not always say.
function jsonFaultLine(body) {
  const open = [];
  let line = 1;
  let previous = "";
  for (const { gap, text } of piecesOf(body, "json")) {
    line += gap.split("\n").length - 1;
    const wantsName = open.at(-1) === "{" && ["{", ","].includes(previous);
    const wantsValue = !wantsName && ["", "[", ",", ":"].includes(previous);
    let fits;
    if (text === "}" || text === "]")
      fits = open.pop() === (text === "}" ? "{" : "[") && !/^(,|:|name)$/.test(previous);
    else if (text === ":") fits = previous === "name";
    else if (text === ",") fits = !wantsName && !wantsValue && previous !== "name" && open.length > 0;
    else if (text === "{" || text === "[") fits = wantsValue && open.push(text);
    else fits = (wantsValue || (wantsName && text.startsWith('"'))) && parses(text);
    if (!fits) break;
    previous = wantsName && text !== "}" ? "name" : text;
  }
  return line;
}

// The browser's own parser is barred by the content security policy. The database has the last word.
function xmlFault(body) {
  const TAG = /^<(\/?)([^\s<>/="'&]+)(?:\s+[^\s<>/="']+\s*=\s*(?:"[^"<]*"|'[^'<]*'))*\s*(\/?)>$/;
  const open = [];
  let line = 1;
  let roots = 0;
  const fault = (what) => `This is not valid XML. Line ${line}: ${what}.`;
  for (const { gap, text } of piecesOf(body, "xml")) {
    line += gap.split("\n").length - 1;
    const [, closes, name, isEmpty] = TAG.exec(text) ?? [];
    if (!/^<[!?]/.test(text) && text !== "") {
      if (/&(?!#?[\w.-]+;)/.test(text)) return fault("write & as &amp;");
      if (!name && text.startsWith("<")) return fault("a tag is broken, or < should be &lt;");
      if (open.length === 0 && (!name || closes || roots++ > 0))
        return fault("there is something outside the outermost element");
      if (closes && open.at(-1) !== name) return fault(`</${open.at(-1)}> was expected`);
      if (closes) open.pop();
      else if (name && !isEmpty) open.push(name);
    }
    line += text.split("\n").length - 1;
  }
  if (open.length > 0) return fault(`</${open.at(-1)}> is missing`);
  return roots === 1 ? null : fault("there is no element");
}

export function formatOf(body) {
  const format = { "{": "json", "[": "json", "<": "xml" }[/\S/.exec(body)?.[0]];
  return format && !faultIn(body, format) ? format : "text";
}
