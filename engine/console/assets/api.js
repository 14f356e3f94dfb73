// Requests to the server. One that finds the login gone asks for a new one and goes on, so no edit is lost.
import { query } from "./dom.js";

const WORDS = {
  SD001: "There is no such route, or you may not see it.",
  SD003: "A message of this group is being sent right now. Try again in a moment, or hold the group first.",
};

export class Refusal extends Error {
  constructor(code, message) {
    super(WORDS[code] ?? message[0].toUpperCase() + message.slice(1));
    this.code = code;
  }
}

let token = "none";
let askForLogin;
let loggingIn;

export function whenLoggedOut(ask) {
  askForLogin = ask;
}

export async function request(method, name, fields) {
  const text = query(fields);
  const headers = { "Siding-Token": token, "Content-Type": "application/x-www-form-urlencoded" };
  let response;
  try {
    response = await (method === "GET"
      ? fetch(`api/${name}?${text}`)
      : fetch(`api/${name}`, { method, headers, body: text }));
  } catch {
    const doubt = method === "GET" ? "Check your connection." : "Look at the history before you try again.";
    throw new Refusal("away", `Siding does not answer. ${doubt}`);
  }
  // Only with the name that the page shows, since somebody else may have logged in on another tab.
  if (name === "login" || name === "whoami") token = response.headers.get("Siding-Token") ?? token;
  if (response.ok) return response;
  const other = {
    code: "http",
    message: response.status === 413 ? "That is too large." : `The server answered ${response.status}.`,
  };
  const { code, message } = await response.json().catch(() => other);
  throw Object.assign(new Refusal(code, message), { needsLogin: response.status === 401 });
}

async function loggedIn(method, name, fields) {
  for (;;) {
    try {
      return await request(method, name, fields);
    } catch (error) {
      if (!error.needsLogin) throw error;
      loggingIn ??= askForLogin().finally(() => (loggingIn = null));
      await loggingIn;
    }
  }
}

export async function read(name, fields) {
  return (await loggedIn("GET", name, fields)).json();
}

export async function download(name, fields) {
  return (await loggedIn("GET", name, fields)).blob();
}

export async function act(name, fields) {
  const [row] = await (await loggedIn("POST", name, fields)).json();
  return row;
}
