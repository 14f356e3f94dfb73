// The bar of filters above a list. It changes the address, and the page follows.
import { address, field, h, select } from "./dom.js";

export function routeFilter(page) {
  const choices = [["", "All routes"], ...page.routes.map((route) => [route, route])];
  return field("Route", select("route", choices, page.fields.route));
}

// A field that starts with what the address has under its name.
export function textFilter(page, label, type, name, placeholder) {
  return field(label, h("input", { type, name, placeholder, value: page.fields[name] }));
}

// `kept` are fields of the address that have no control.
export function filters(pageName, kept, ...controls) {
  function apply(event) {
    event.preventDefault();
    const chosen = [...new FormData(event.currentTarget)].filter(([, value]) => value);
    location.hash = address(pageName, { ...kept, ...Object.fromEntries(chosen) });
  }
  const onchange = (event) => event.target.matches("select") && apply(event);
  return h("form", { class: "filters", role: "search", onsubmit: apply, onchange }, controls);
}
