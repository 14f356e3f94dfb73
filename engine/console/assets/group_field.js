// A field for a group's name. It suggests the names on record, and asks before it takes one that may be a slip.
import { read } from "./api.js";
import { checkbox } from "./dialog.js";
import { button, field, h, setChildren } from "./dom.js";
import { quoted } from "./words.js";

const PAUSE_MS = 300;

const folded = (name) => name.trim().toLowerCase();

// `routeOf` returns the route. `newWords(name)` labels the box that accepts a name which is not on record.
export function groupField(routeOf, newWords, value) {
  const input = h("input", {
    name: "key",
    value,
    required: true,
    autocomplete: "off",
    autocapitalize: "none",
    oninput,
  });
  const suggestions = h("div", { class: "suggestions", role: "group", "aria-label": "Groups on record" });
  const consent = h("div");
  let timer;

  function oninput() {
    consent.replaceChildren();
    clearTimeout(timer);
    // Suggestions are a convenience. If the look-up fails, `check` says so.
    timer = setTimeout(() => suggest(input.value).catch(() => suggestions.replaceChildren()), PAUSE_MS);
  }

  function choose(name) {
    input.value = name;
    input.focus();
    suggestions.replaceChildren();
    consent.replaceChildren();
  }

  async function suggest(name) {
    const known = folded(name) ? await read("similar_groups", { route: routeOf(), key: name, bare: name.trim() }) : [];
    const others = known.filter((each) => !each.is_exact).map((each) => each.group_key);
    const choices = others.map((other) => button(quoted(other), () => choose(other)));
    if (name === input.value) setChildren(suggestions, others.length > 0 && h("small", null, "On record:"), choices);
    return {
      isKnown: known.some((each) => each.is_exact),
      twin: others.find((other) => folded(other) === folded(name)),
    };
  }

  // Throws unless the name is beyond doubt, or the person has accepted it.
  async function check({ key, is_meant }) {
    clearTimeout(timer);
    if (is_meant) return;
    const { isKnown, twin } = await suggest(key);
    if (isKnown && !twin) return;
    setChildren(consent, checkbox("is_meant", quoted(isKnown ? `I mean “${key}”` : newWords(`“${key}”`)), false));
    const doubts = [
      !isKnown && `No group “${key}” is on record.`,
      key !== key.trim() && "The name starts or ends with a space.",
      twin && `There is a group “${twin}”, and capitals and spaces count.`,
      "Correct the name, or tick the box.",
    ];
    throw new Error(doubts.filter(Boolean).join(" "));
  }

  return { element: [field("Group", input), suggestions, consent], check };
}
