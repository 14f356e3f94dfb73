// A body is a list of pieces, each with the white space before it. The last has only that.
const PIECE = {
  json: /(\s*)("[^"\\]*(?:\\.[^"\\]*)*"|[{}[\],:]|[^\s{}[\],:"]+|$)/gs,
  xml: /(\s*(?=<|$)|)(<!--.*?-->|<!\[CDATA\[.*?\]\]>|<\?.*?\?>|<[^>"']*(?:(?:"[^"]*"|'[^']*')[^>"']*)*>|[^<]+|<|$)/gs,
  words: /(\s*)([\p{L}\p{N}]+|\S|$)/gu,
};

export function piecesOf(body, format) {
  const pieces = Array.from(body.matchAll(PIECE[format]), ([, gap, text]) => ({ gap, text }));
  return pieces.slice(0, pieces.findIndex(({ text }) => text === "") + 1);
}

// Each word, each line end, and each other character.
export function wordsOf(text) {
  return text.match(/[\p{L}\p{N}]+|\r\n|./gsu) ?? [];
}
