// Pauses and resumes a route.
import { act } from "./api.js";
import { offer, readOne } from "./confirm.js";
import { UNDER_WAY } from "./consequences.js";
import { quoted } from "./words.js";

const isStopped = ({ state }) => state === "paused" || state === "halted";

function question({ route, version }, action, label, text) {
  async function run({ note }) {
    await act(action, { route, note, seen: version });
    return `${route} is ${action}d.`;
  }
  return { title: `${label} ${route}?`, text, label, run };
}

function pause(route) {
  const text = "Nothing of this route will be sent, for any group, until somebody resumes it.";
  return !isStopped(route) && question(route, "pause", "Pause", [text, UNDER_WAY]);
}

function resume(route) {
  const { state, paused_by, pause_note, cause } = route;
  return (
    isStopped(route) &&
    question(route, "resume", "Resume", [
      paused_by && ["It was paused by ", quoted(paused_by), pause_note && [": ", quoted(pause_note)], "."],
      state === "halted" && ["Siding has halted it: ", quoted(cause), "."],
      "Siding goes on sending. Blocked and held groups stay as they are.",
    ])
  );
}

export function pauseButton(page, route) {
  const reread = () => readOne("route", { route: route.route });
  return offer(page, "Pause", route, pause, reread) || offer(page, "Resume", route, resume, reread);
}
