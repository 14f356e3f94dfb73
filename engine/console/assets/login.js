import { request } from "./api.js";
import { form, openDialog } from "./dialog.js";
import { field, h } from "./dom.js";

// Resolves to what the person may do. Only they can go on with a page that is already there, under their `name`.
export function logIn(name) {
  return new Promise((resolve) => {
    let me;
    async function submit(fields) {
      [me] = await (await request("POST", "login", fields)).json();
      dialog.close();
      if (name && me.name !== name) location.reload();
      else resolve(me);
    }
    const content = [
      h("p", null, name ? "Your session has ended. Log in to go on where you were." : "Use your own database login."),
      field(
        "Name",
        h("input", {
          name: "name",
          value: name,
          required: true,
          autocomplete: "username",
          autocapitalize: "none",
          autofocus: !name,
        }),
      ),
      field(
        "Password",
        h("input", {
          name: "password",
          type: "password",
          required: true,
          autocomplete: "current-password",
          autofocus: !!name,
        }),
      ),
    ];
    const dialog = openDialog(
      "Log in to Siding",
      form(submit, content, h("button", { class: "primary" }, "Log in")),
      "login",
    );
    dialog.addEventListener("cancel", (event) => event.preventDefault());
    dialog.addEventListener("close", () => me || resolve(logIn(name)));
  });
}
