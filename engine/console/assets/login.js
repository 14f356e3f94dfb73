import { request } from "./api.js";
import { form, openDialog } from "./dialog.js";
import { field, h } from "./dom.js";

// Tabs tell each other of a login, so that one is enough for all.
const tabs = new BroadcastChannel("login");

function greeting(name, refusal) {
  if (!name) return "Use your own database login.";
  return `${refusal.code === "other_login" ? refusal.message : "Your session has ended."} Log in to go on where you were.`;
}

// Resolves to what the person may do. Only they can go on with a page that is already there, under their `name`.
export function logIn(name, refusal) {
  return new Promise((resolve) => {
    let me;
    async function enter(response) {
      [me] = await response.json();
      tabs.onmessage = null;
      dialog.close();
      if (name && me.name !== name) location.reload();
      else resolve(me);
    }
    async function submit(fields) {
      await enter(await request("POST", "login", fields));
      tabs.postMessage("logged in");
    }
    // If it was somebody else, this is refused, and the question stays.
    tabs.onmessage = () => request("GET", "whoami").then(enter, () => {});
    const input = (attributes) => h("input", { required: true, ...attributes });
    const content = [
      h("p", null, greeting(name, refusal)),
      field(
        "Name",
        input({ name: "name", value: name, autocomplete: "username", autocapitalize: "none", autofocus: !name }),
      ),
      field(
        "Password",
        input({ name: "password", type: "password", autocomplete: "current-password", autofocus: !!name }),
      ),
    ];
    const go = h("button", { class: "primary" }, "Log in");
    const dialog = openDialog("Log in to Siding", form(submit, content, go), "login");
    dialog.addEventListener("close", () => me || resolve(logIn(name, refusal)));
  });
}
