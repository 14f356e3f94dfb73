// Brings what is shown up to date with a fresh build of it, changing only what differs. What stays keeps all that the
// browser holds for it: the focus, a selection, typed text, how far it is scrolled and whether it is unfolded.
import { align } from "./align.js";
import { takeHandlers } from "./dom.js";

// Two nodes with the same mark are the same thing, before and after. A control never turns into another.
function markOf(node) {
  if (node.nodeType !== Node.ELEMENT_NODE) return `text ${node.data}`;
  const label = node.matches("button") ? node.textContent : node.ariaLabel;
  const named = node.dataset.key ?? node.dataset.kept ?? node.getAttribute("name") ?? label;
  return JSON.stringify([node.nodeName, named ?? node.getAttribute("class")]);
}

function patchAttributes(shown, fresh) {
  const isThePersons = (name) => name === "open";
  for (const name of shown.getAttributeNames()) {
    if (!fresh.hasAttribute(name) && !isThePersons(name)) shown.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (shown.getAttribute(name) !== value && !isThePersons(name)) shown.setAttribute(name, value);
  }
}

// `fresh` is used up.
export function patchChildren(shown, fresh) {
  const [before, after] = [[...shown.childNodes], [...fresh.childNodes]];
  let last = null;
  for (const [i, j] of align(before.map(markOf), after.map(markOf))) {
    if (j == null) {
      before[i].remove();
    } else if (i == null) {
      shown.insertBefore(after[j], last ? last.nextSibling : shown.firstChild);
      last = after[j];
    } else {
      last = before[i];
      if (last.nodeType !== Node.ELEMENT_NODE || "kept" in last.dataset) continue;
      patchAttributes(last, after[j]);
      takeHandlers(last, after[j]);
      patchChildren(last, after[j]);
    }
  }
}
