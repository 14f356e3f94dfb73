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

// Whose page this is. All tabs share one login, which any of them may replace.
let login;
let token = "none";
let askForLogin;
let loggingIn;

export function loginName() {
  return login;
}

export function whenLoggedOut(ask) {
  askForLogin = ask;
}

async function send(method, name, fields) {
  const text = query(fields);
  const headers = { "Siding-Token": token, "Content-Type": "application/x-www-form-urlencoded" };
  try {
    return await (method === "GET"
      ? fetch(`api/${name}?${text}`)
      : fetch(`api/${name}`, { method, headers, body: text }));
  } catch {
    const doubt = method === "GET" ? "Check your connection." : "Look at the history before you try again.";
    throw new Refusal("away", `Siding does not answer. ${doubt}`);
  }
}

// A page neither shows another person's data nor acts in their name.
function adoptLogin(response, isAnyones) {
  if (!response.headers.has("Siding-Login")) return;
  const name = decodeURIComponent(response.headers.get("Siding-Login"));
  if (login && name !== login && !isAnyones)
    throw Object.assign(new Refusal("other_login", `Another tab has logged in as ${name}.`), { needsLogin: true });
  login = name;
  token = response.headers.get("Siding-Token");
}

async function refusalOf(response) {
  const other = {
    code: "http",
    message: response.status === 413 ? "That is too large." : `The server answered ${response.status}.`,
  };
  const { code, message } = await response.json().catch(() => other);
  return Object.assign(new Refusal(code, message), { needsLogin: response.status === 401 });
}

export async function request(method, name, fields, mayRepeat = true) {
  const response = await send(method, name, fields);
  adoptLogin(response, name === "login");
  if (response.ok) return response;
  const refusal = await refusalOf(response);
  if (refusal.code !== "token" || !mayRepeat) throw refusal;
  // Another tab has logged in anew. Nothing was done, so the request can go again with that login's token.
  adoptLogin(await send("GET", "whoami"), name === "logout");
  return request(method, name, fields, false);
}

async function loggedIn(method, name, fields) {
  for (;;) {
    try {
      return await request(method, name, fields);
    } catch (error) {
      if (!error.needsLogin) throw error;
      loggingIn ??= askForLogin(error).finally(() => (loggingIn = null));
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
