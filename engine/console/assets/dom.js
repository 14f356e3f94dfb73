// Builds elements. A string always becomes text, and the content security policy forbids any other way.

const handlersOf = new WeakMap();

function dispatch(event) {
  handlersOf.get(event.currentTarget)?.[event.type]?.(event);
}

function setHandlers(element, handlers) {
  handlersOf.set(element, handlers);
  for (const type of Object.keys(handlers ?? {})) element.addEventListener(type, dispatch);
}

// An element that stays through a refresh must act on what the page says now.
export function takeHandlers(shown, fresh) {
  setHandlers(shown, handlersOf.get(fresh));
}

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (typeof value === "function")
      setHandlers(element, { ...handlersOf.get(element), [name.slice("on".length)]: value });
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...present(children));
  return element;
}

function present(children) {
  return children.flat(Infinity).filter((child) => child !== false && child != null && child !== "");
}

export function h(tag, attributes, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

export function svg(tag, attributes, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

export function setChildren(element, ...children) {
  element.replaceChildren(...present(children));
}

// A part that changes itself, such as tabs. A refresh leaves it alone for as long as `identity` is the same.
export function kept(identity, ...children) {
  return h("div", { "data-kept": identity }, children);
}

export function query(fields) {
  return new URLSearchParams(Object.entries(fields ?? {}).filter(([, value]) => value != null)).toString();
}

// A page's whole state is in its address, so that any view can be shared.
export function address(page, fields) {
  const rest = query(fields);
  return rest ? `#${page}?${rest}` : `#${page}`;
}

export function button(label, onclick, kind) {
  return h("button", { type: "button", class: kind, onclick }, label);
}

export function field(label, control) {
  return h("label", { class: "field" }, h("span", null, label), control);
}

export function select(name, choices, chosen) {
  const options = choices.map(([value, label]) => h("option", { value, selected: value === chosen }, label));
  return h("select", { name }, options);
}

export function link(label, href) {
  return h("a", { href }, label);
}

// `tone` is "info", "warn" or "bad".
export function callout(tone, ...children) {
  return h("p", { class: `callout ${tone}` }, children);
}

// A title, with the buttons that act on what it names.
export function heading(title, actions) {
  return h("div", { class: "heading" }, title, h("div", { class: "actions" }, actions));
}

export function facts(pairs) {
  const known = pairs.filter(([, value]) => value != null && value !== false);
  const fact = ([name, value]) =>
    h("div", { "data-key": name.textContent ?? name }, h("dt", null, name), h("dd", null, value));
  return h("dl", { class: "facts" }, known.map(fact));
}

// Each column is [heading, cell of a row, class]. On a narrow screen the headings move beside the cells.
// `keyOf` tells a row from the others, so that a refresh can follow it.
export function table(columns, rows, keyOf) {
  const cells = (row) =>
    columns.map(([name, cell, kind]) => h("td", { class: kind, "data-name": name }, h("div", null, cell(row))));
  const head = columns.map(([name, , kind]) => h("th", { scope: "col", class: kind }, name));
  const body = rows.map((row) => h("tr", { "data-key": keyOf(row) }, cells(row)));
  return h("table", null, h("thead", null, h("tr", null, head)), h("tbody", null, body));
}

export function empty(title, ...advice) {
  return h("div", { class: "empty" }, h("h2", null, title), h("p", null, advice));
}

// Each link is [label, address or nothing].
export function pager(middle, ...links) {
  const buttons = links.filter(([, href]) => href).map(([label, href]) => h("a", { class: "button", href }, label));
  return h("nav", { class: "pager", "aria-label": "More" }, h("span", null, middle), buttons);
}

let toastTimer;

export function toast(text) {
  const element = document.getElementById("toast");
  element.textContent = text;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => element.replaceChildren(), 8000);
}
