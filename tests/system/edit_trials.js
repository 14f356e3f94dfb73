// Evaluated in the page. Returns the random edits that did not come through the editor as they were meant.
async () => {
  const { difference } = await import("./difference.js");
  const { layOut } = await import("./layout.js");
  const { mergeEdit, plain } = await import("./merge.js");
  const { faultIn, formatOf } = await import("./validity.js");
  let seed = 1;
  const pick = (list) => list[(seed = (seed * 48271) % 2147483647) % list.length];
  const times = (count, make) => Array.from({ length: count }, make);
  const wrong = [];

  // Any document can be turned into any other.
  const value = (depth) =>
    depth > 2 || pick([0, 1, 0])
      ? pick([1, "a", "a b", null, "]"])
      : pick([0, 1])
        ? times(pick([0, 1, 3, 5]), () => value(depth + 1))
        : { [pick(["k", "l"])]: value(depth + 1), [pick(["l", "m"])]: value(depth + 1) };
  const element = (depth) =>
    pick(
      depth > 2
        ? ["<b/>", "x", " y ", "<c> </c>", "<c></c>"]
        : ["<b/>", "x", `<a>${element(depth + 1)}${element(depth + 1)}</a>`],
    );
  const lines = (ends) => times(pick([1, 2, 5]), (_, i) => (i ? pick(ends) : "") + pick(["", "a", "b"])).join("");
  for (let i = 0; i < 1000; i++) {
    const [old, fresh] = [JSON.stringify([value(0)], null, pick([0, 1])), JSON.stringify([value(0)])];
    if (JSON.stringify(JSON.parse(mergeEdit(old, layOut(fresh, "json"), "json"))) !== fresh) wrong.push([old, fresh]);
    const [one, other] = [`<r>${element(0)}</r>`, `<r>${element(0)}</r>`];
    if (faultIn(other, "xml") || mergeEdit(one, layOut(other, "xml"), "xml") !== other) wrong.push([one, other]);
    const [before, after] = [lines(["\n", "\r\n", "\r"]), lines(["\n"])];
    if (plain(mergeEdit(before, after, "text")) !== after) wrong.push([before, after]);
  }

  // Whatever was not edited stays byte for byte. Each word is like w12w, and an edit is made alike to the original and to what
  // the editor shows.
  let wordCount = 0;
  const word = () => `w${wordCount++}w`;
  const end = () => pick(["\n", "\r\n", "\r"]);
  const space = () => pick(["", "", " ", "\t", end(), `${end()}  `, ` ${end()}${end()}`]);
  const prose = () => times(pick([1, 2, 4]), () => `${space()}${word()} `).join("") + space();
  const json = (depth) =>
    depth > 2 || pick([0, 0, 1])
      ? pick([`"${word()}"`, `"ü ${word()}\\n"`, "1.50", "null"])
      : pick([0, 1])
        ? `[${times(pick([0, 1, 3]), () => space() + json(depth + 1) + space())}]`
        : `{${times(pick([1, 3]), () => `${space()}"${word()}"${space()}:${space()}${json(depth + 1)}${space()}`)}}`;
  const xml = (depth) =>
    depth > 2
      ? pick([
          `<t>${prose()}</t>`,
          `<!--${prose()}-->`,
          `<![CDATA[${prose()}]]>`,
          `<e a="${prose()}"${space()}/>`,
          prose(),
        ])
      : `<a ${space()}b='${word()}'>${times(pick([0, 1, 3]), () => space() + xml(depth + pick([1, 2]))).join("")}${space()}</a>`;
  const bodies = [() => `[${json(0)}]`, () => xml(0), () => prose() + prose(), () => `{${json(0)}`];
  for (let i = 0; i < 1500; i++) {
    const original = pick(["", "\ufeff"]) + space() + pick(bodies)() + space();
    const format = formatOf(original);
    const words = original.match(/w\d+w/g) ?? [];
    // A quote or a bracket breaks the document, which can be saved all the same.
    const edits = times(pick([0, 1, 1, 2, 5]), () => [pick(words), pick(["DE", "x y", "ß€", '"', "<", word()])]);
    const apply = (text) => edits.reduce((edited, [old, fresh]) => (old ? edited.replace(old, fresh) : edited), text);
    const merged = mergeEdit(original, apply(plain(layOut(original, format))), format);
    if (merged !== apply(original)) wrong.push([original, edits, merged]);

    // The difference hides no change of a line end.
    const flipped = merged.replace(/\r\n/, "\n");
    if (flipped !== merged && !difference(original, flipped).querySelector(".line-end, ins:empty, del:empty"))
      wrong.push([original, flipped]);
  }

  // More changes than one search takes, and a line that goes.
  const rows = times(3000, (_, i) => `<r n="${i}">XX${end()}.</r>${end()}`);
  const whole = (list) => `<l>${list.join("")}</l>`;
  const edited = plain(layOut(whole(rows), "xml"))
    .replaceAll("XX", "DE")
    .replace(/ *<r n="7">DE\n\.<\/r>\n/, "");
  const kept = mergeEdit(whole(rows), edited, "xml");
  const expected = whole(rows).replaceAll("XX", "DE");
  const around = (text) => [text.split(/\s*<r n="[78]"/)[0], text.slice(text.indexOf('<r n="8"'))].join();
  if (around(kept) !== around(expected) || kept.includes('n="7"')) wrong.push("a replacement throughout");
  return wrong.slice(0, 3);
};
