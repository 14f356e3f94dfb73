// A body is a list of pieces, each with the white space before it. The last has only that.
const PIECE = {
  json: /(\s*)("[^"\\]*(?:\\.[^"\\]*)*"|[{}[\],:]|[^\s{}[\],:"]+|$)/gs,
  xml: /(\s*(?=<|$)|)(<!--.*?-->|<!\[CDATA\[.*?\]\]>|<\?.*?\?>|<[^>"']*(?:(?:"[^"]*"|'[^']*')[^>"']*)*>|[^<]+|<|$)/gs,
};

export function piecesOf(body, format) {
  if (format === "text") {
    const parts = ["", ...body.split(/(\r\n|\r|\n)/)];
    return Array.from({ length: parts.length / 2 }, (_, i) => ({ gap: parts[2 * i], text: parts[2 * i + 1] }));
  }
  const pieces = Array.from(body.matchAll(PIECE[format]), ([, gap, text]) => ({ gap, text }));
  return pieces.slice(0, pieces.findIndex(({ text }) => text === "") + 1);
}
