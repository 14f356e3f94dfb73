// Takes an edit back into the original body, so that whatever the person left alone stays byte for byte. The editor shows
// the body laid out, and a text box knows only one kind of line end, so both white space and line ends have to be put back.
import { align, hunksOf } from "./align.js";
import { layOut, startsLine } from "./layout.js";
import { piecesOf, wordsOf } from "./pieces.js";
import { faultIn } from "./validity.js";

export const plain = (text) => text.replace(/\r\n?/g, "\n");

// For each item of `fresh`, the place in `old` of the item that it is or that it replaces, or undefined.
function sourcesOf(old, fresh) {
  const hunks = hunksOf(align(old, fresh));
  const changes = hunks.reduce((sum, { gone, come }) => sum + Math.max(gone.length, come.length), 0);
  // Among repeated items, a replacement can also be read as a removal here and an addition there.
  if (old.length === fresh.length && fresh.filter((item, j) => item !== old[j]).length <= changes)
    return fresh.map((_, j) => j);
  return hunks.flatMap(({ gone, come, kept }) => [...come.map((_, n) => gone[n]), ...(kept ? [kept[0]] : [])]);
}

// For an edit that is valid. White space that is only layout comes from the original alone.
function mergePieces(original, edited, format) {
  const [old, fresh] = [piecesOf(original, format), piecesOf(edited, format)];
  // Beside text, and inside an element that has nothing else, XML's white space is content.
  const isContent = (pieces, i) =>
    format === "xml" && i > 0 && pieces[i].text !== "" && !startsLine(format, pieces[i].text, pieces[i - 1].text);
  const keys = (pieces) => pieces.map(({ gap, text }, i) => (isContent(pieces, i) ? gap + text : text));
  const merged = sourcesOf(keys(old), keys(fresh)).map((i, j) => {
    if (j === 0) return old[0].gap + fresh[j].text;
    if (isContent(fresh, j)) return fresh[j].gap + fresh[j].text;
    return (i == null || i === 0 || isContent(old, i) ? "" : old[i].gap) + fresh[j].text;
  });
  return merged.join("");
}

// For one that is not, where nothing tells layout from content. White space that is still as it was shown is the original's.
function mergeWords(original, shown, edited) {
  const [old, base, fresh] = [original, shown, edited].map((text) => piecesOf(text, "words"));
  const texts = (pieces) => pieces.map(({ text }) => text);
  let next = 0;
  const merged = sourcesOf(texts(base), texts(fresh)).map((i, j) => {
    // After a removal, a word may stand behind the white space of the first that was removed.
    const source = [i, i > next ? next : null].find((place) => base[place]?.gap === fresh[j].gap);
    if (i != null) next = i + 1;
    return (old[source] ?? fresh[j]).gap + fresh[j].text;
  });
  return merged.join("");
}

// A new line end is like the one before it.
function withLineEndsOf(original, text) {
  const kinds = new Set(original.match(/\r\n|\r|\n/g));
  let [end = "\n"] = kinds;
  if (kinds.size < 2) return text.replaceAll("\n", end);
  const [old, fresh] = [wordsOf(original), wordsOf(text)];
  const merged = sourcesOf(old.map(plain), fresh).map((i, j) => {
    if (fresh[j] !== "\n") return fresh[j];
    const followsReturn = fresh[j - 1] === "\n" && end === "\r";
    if (kinds.has(old[i])) end = old[i];
    // The two would otherwise read as one.
    if (followsReturn && end === "\n") end = "\r\n";
    return end;
  });
  return merged.join("");
}

// `edited` began as layOut(original, format).
export function mergeEdit(original, edited, format) {
  const [old, fresh] = [plain(original), plain(edited)];
  if (format === "text") return withLineEndsOf(original, fresh);
  const merged = faultIn(fresh, format) ? mergeWords(old, layOut(old, format), fresh) : mergePieces(old, fresh, format);
  return withLineEndsOf(original, merged);
}
