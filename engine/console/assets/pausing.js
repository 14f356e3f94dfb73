// Pauses and resumes a route.
import { act } from "./api.js";
import { confirm } from "./dialog.js";
import { button } from "./dom.js";

export function pauseButton(page, { route, state }) {
  const [action, label, text, done] =
    state === "paused" || state === "halted"
      ? ["resume", "Resume", "Its messages will be sent again.", "resumed"]
      : ["pause", "Pause", "Nothing of this route will be sent, for any group, until somebody resumes it.", "paused"];
  async function run({ note }) {
    await act(action, { route, note });
    return `${route} is ${done}.`;
  }
  return button(label, () => confirm(page, { title: `${label} ${route}?`, text: [text], label, run }));
}
