// Tells JSON and XML from other text, and says where an edit has broken them.
import { piecesOf } from "./pieces.js";

// Null if the body is valid.
export function faultIn(body, format) {
  const bare = body.replace(/^\ufeff/, "");
  if (format === "xml") return xmlFault(bare);
  if (format === "text" || parses(bare)) return null;
  return `This is not valid JSON. ${jsonFault(bare)}`;
}

export function nameOf(character) {
  const code = `U+${character.codePointAt(0).toString(16).toUpperCase().padStart(4, "0")}`;
  return /[\p{C}\p{Z}]/u.test(character) ? `The invisible character ${code}` : `The character ${character} (${code})`;
}

function strayIn(body, pattern) {
  const found = pattern.exec(body);
  return found && `${nameOf(found[0])} in line ${body.slice(0, found.index).split("\n").length}`;
}

// Null unless the text has a NUL or half a surrogate pair, which the database cannot take as text.
export function unsendableIn(body) {
  const stray = strayIn(body, /\0|\p{Cs}/u);
  return stray && `${stray} cannot be saved.`;
}

function parses(json) {
  try {
    JSON.parse(json);
    return true;
  } catch {
    return false;
  }
}

// What a paste from a word processor or a spreadsheet brings along.
function pastedIn({ gap, text }) {
  const isString = text.startsWith('"');
  const outside = /(?![ \t\r\n])[\p{C}\p{Z}\p{Pi}\p{Pf}„‚]/u.exec(isString ? gap : gap + text);
  return outside?.[0] ?? (isString ? /(?![\r\n])[^ -\u{10ffff}]/u.exec(text)?.[0] : undefined);
}

// Browsers do not always say where.
function jsonFault(body) {
  const open = [];
  let line = 1;
  let previous = "";
  for (const { gap, text } of piecesOf(body, "json")) {
    line += gap.split("\n").length - 1;
    const pasted = pastedIn({ gap, text });
    if (pasted) return `${nameOf(pasted)} in line ${line} cannot stand there.`;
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
  return `Check the quotes, commas and brackets near line ${line}.`;
}

// The browser's own parser is barred by the content security policy. The database has the last word.
function xmlFault(body) {
  const TAG = /^<(\/?)([^\s<>/="'&]+)(?:\s+[^\s<>/="']+\s*=\s*(?:"[^"<]*"|'[^'<]*'))*\s*(\/?)>$/;
  const stray = strayIn(body, /[^\t\n\r -\ufffd\u{10000}-\u{10ffff}]/u);
  if (stray) return `This is not valid XML. ${stray} is not allowed.`;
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

// The same for a body that may have come broken. A line such as "[INFO] started" was not meant as JSON.
export function meantFormatOf(body, contentType) {
  const format = formatOf(body);
  if (format !== "text") return format;
  if (/^\s*(\{|\[\s*([{["'\]]|-?\d+\s*[,.\]]|$))/.test(body)) return "json";
  if (/^\s*<[\p{L}_?!]/u.test(body)) return "xml";
  return /[/+](json|xml)\s*(;|$)/i.exec(contentType)?.[1].toLowerCase() ?? "text";
}
