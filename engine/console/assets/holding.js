// Holds a group by its name, whether or not anything of it is parked.
import { act } from "./api.js";
import { confirm } from "./confirm.js";
import { UNDER_WAY } from "./consequences.js";
import { address, button, field, select } from "./dom.js";
import { groupField } from "./group_field.js";

function ask(page, routes, { route, key }) {
  const choices = routes.map((name) => [name, name]);
  const routeChoice = select("route", choices, route);
  const newWords = (typed) => `Its messages spell it exactly ${typed}`;
  const name = groupField(() => routeChoice.value, newWords, key);
  const question = {
    title: "Hold a group?",
    text: ["Nothing of it will be sent until somebody releases it. Its messages collect here, in order.", UNDER_WAY],
    extra: [name.element, field("Route", routeChoice)],
    label: "Hold",
    async run(fields) {
      await name.check(fields);
      const held = await act("hold", { route: fields.route, key: fields.key, note: fields.note, seen: "none" });
      location.hash = address("group", { route: fields.route, key: held.group_key });
      return "Held.";
    },
  };
  // If a colleague holds it already, the name may be changed and tried again.
  confirm(page, question, (same) => same);
}

// `start` may have a route and a key to begin with.
export function holdButton(page, label, start) {
  const routes = page.routes.filter(page.mayRepair);
  return routes.length > 0 && button(label, () => ask(page, routes, start));
}
