// Evaluated in the page. Returns the random edits that did not come through the editor's layout as they were meant.
async () => {
  const { layOut, mergeEdit } = await import("./layout.js");
  const { faultIn } = await import("./validity.js");
  let seed = 1;
  const pick = (list) => list[(seed = (seed * 48271) % 2147483647) % list.length];
  const value = (depth) =>
    depth > 2 || pick([0, 1, 0])
      ? pick([1, "a", "a b", null, "]"])
      : pick([0, 1])
        ? Array.from({ length: pick([0, 1, 3, 5]) }, () => value(depth + 1))
        : { [pick(["k", "l"])]: value(depth + 1), [pick(["l", "m"])]: value(depth + 1) };
  const element = (depth) =>
    pick(
      depth > 2
        ? ["<b/>", "x", " y ", "<c> </c>", "<c></c>"]
        : ["<b/>", "x", `<a>${element(depth + 1)}${element(depth + 1)}</a>`],
    );
  const lines = () => Array.from({ length: pick([1, 2, 5]) }, () => pick(["", "a", "b"])).join("\n");
  const wrong = [];
  for (let i = 0; i < 3000; i++) {
    const [old, fresh] = [JSON.stringify([value(0)], null, pick([0, 1])), JSON.stringify([value(0)])];
    if (JSON.stringify(JSON.parse(mergeEdit(old, layOut(fresh, "json"), "json"))) !== fresh) wrong.push([old, fresh]);
    if (mergeEdit(old, layOut(old, "json"), "json") !== old) wrong.push([old]);
    const [one, other] = [`<r>${element(0)}</r>`, `<r>${element(0)}</r>`];
    if (faultIn(other, "xml") || mergeEdit(one, layOut(other, "xml"), "xml") !== other) wrong.push([one, other]);
    const [before, after] = [lines(), lines()];
    if (mergeEdit(before, after, "text") !== after) wrong.push([before, after]);
  }
  return wrong.slice(0, 3);
};
