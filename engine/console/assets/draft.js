// What the editor starts with, how its text is checked, and how that becomes the new body.
import { hexLines, layOut } from "./layout.js";
import { mergeEdit } from "./merge.js";
import { faultIn, formatOf, meantFormatOf, nameOf, unsendableIn } from "./validity.js";

function draftOfBytes(hex) {
  const digits = (edited) => edited.replace(/\s/g, "").toLowerCase();
  function barIn(edited) {
    const stray = /[^0-9a-fA-F\s]/u.exec(edited);
    if (stray) return `Write each byte as two hex digits. ${nameOf(stray[0])} is not one.`;
    return digits(edited).length % 2 === 0 ? null : "Write each byte as two hex digits.";
  }
  return {
    body: hexLines(hex),
    start: hexLines(hex),
    barIn,
    faultIn: () => null,
    compare: (edited) => [hexLines(hex), hexLines(digits(edited))],
    fields: (edited) => ({ hex: digits(edited) }),
    soundWords: "Bytes, in hex.",
  };
}

function contentTypeOf({ headers, properties }) {
  const header = Object.entries(headers).find(([name]) => name.toLowerCase() === "content-type");
  return String(properties.content_type ?? header?.[1] ?? "");
}

// `barIn` and `faultIn` return null, or what is wrong. A text with a fault can be saved on request, and one with a bar cannot.
export function draftOf(message) {
  const { text } = message;
  if (text == null) return draftOfBytes(message.hex);
  // A body that came broken is shown as it is, and checked as what it was meant to be.
  const layout = formatOf(text);
  const format = meantFormatOf(text, contentTypeOf(message));
  const merged = (edited) => mergeEdit(text, edited, layout);
  return {
    body: text,
    start: layOut(text, layout),
    barIn: unsendableIn,
    faultIn: (edited) => faultIn(edited, format),
    compare: (edited) => [text, merged(edited)],
    fields: (edited) => ({ text: merged(edited) }),
    soundWords: format === "text" ? "Plain text." : `Valid ${format.toUpperCase()}.`,
  };
}
