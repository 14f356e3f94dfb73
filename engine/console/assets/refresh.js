// Decides when the page is read again, and says so when that has failed.
import { callout, setChildren } from "./dom.js";
import { exactTime } from "./words.js";

export const REFRESH_MS = 15000;
export const RETRY_MS = 5000;

let timer;
let overdue;
let readAt;

// Nobody reads a hidden tab, and what is behind a dialog is what its question is about.
function runIfSeen() {
  if (!overdue || document.hidden || document.querySelector("dialog[open]")) return;
  const refresh = overdue;
  overdue = null;
  refresh();
}

export function cancelRefresh() {
  clearTimeout(timer);
  overdue = null;
}

export function refreshAfter(delayMs, refresh) {
  cancelRefresh();
  timer = setTimeout(() => {
    overdue = refresh;
    runIfSeen();
  }, delayMs);
}

export function markUpToDate() {
  readAt = Date.now();
  document.getElementById("outdated").replaceChildren();
}

export function markOutdated(cause) {
  const notice = document.getElementById("outdated");
  const text = `This page is from ${exactTime(readAt)}, and may no longer be true. ${cause}`;
  if (notice.textContent !== text) setChildren(notice, callout("warn", text));
}

document.addEventListener("visibilitychange", runIfSeen);
document.addEventListener("close", runIfSeen, { capture: true });
