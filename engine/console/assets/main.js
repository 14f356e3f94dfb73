// Shows the page that the address names.
import { read, request, whenLoggedOut } from "./api.js";
import { button, empty, h, setChildren, toast } from "./dom.js";
import { groupPage } from "./group.js";
import { groupsPage } from "./groups.js";
import { historyPage } from "./history.js";
import { logIn } from "./login.js";
import { overviewPage } from "./overview.js";
import { reasonsPage } from "./reasons.js";

const PAGES = new Map([
  ["overview", overviewPage],
  ["reasons", reasonsPage],
  ["groups", groupsPage],
  ["group", groupPage],
  ["history", historyPage],
]);

const main = document.querySelector("main");
let me;
let turn = 0;
let shownPlace;
let refreshTimer;

function place() {
  const [, name, rest] = /^#?([^?]*)\??(.*)$/s.exec(location.hash);
  return {
    name: name || "overview",
    fields: Object.fromEntries([...new URLSearchParams(rest)].filter(([, value]) => value)),
  };
}

// A page returns {title, content}, and `refreshMs` if it should keep itself up to date.
async function build({ name, fields }, isBackground) {
  const background = isBackground ? 1 : null;
  try {
    if (!me) [me] = await read("whoami");
    const show = PAGES.get(name);
    if (!show)
      return {
        title: "No such page",
        content: empty("There is no such page", h("a", { href: "#overview" }, "Go to the overview")),
      };
    return await show({
      fields,
      routes: me.sees.toSorted(),
      mayRepair: (route) => me.repairs.includes(route),
      read: (question, values) => read(question, { ...values, background }),
      changed(news) {
        toast(news);
        render();
      },
    });
  } catch (error) {
    const content = [
      empty("This page could not be loaded", error.message),
      h(
        "p",
        { class: "centre" },
        button("Try again", () => render()),
      ),
    ];
    return { title: "Trouble", content: h("div", { role: "alert" }, content), refreshMs: isBackground ? 10000 : null };
  }
}

function showFrame(name) {
  document.querySelector("#top nav").hidden = document.getElementById("account").hidden = !me;
  document.getElementById("name").textContent = me?.name ?? "";
  for (const link of document.querySelectorAll("#top nav a")) {
    link.ariaCurrent = link.hash === `#${name === "group" ? "groups" : name}` ? "page" : null;
  }
}

// The same control has the focus afterwards, if it is still there.
function replaceKeepingFocus(content) {
  const controls = () => [...main.querySelectorAll("a, button, input, select, summary")];
  const mark = (control) => control.name || control.dataset.focus || control.hash || control.textContent;
  const focused = controls().includes(document.activeElement) && mark(document.activeElement);
  setChildren(main, content);
  if (focused) (controls().find((control) => mark(control) === focused) ?? main).focus({ preventScroll: true });
}

// The text in the bar of filters, by the field's name.
function searchTexts() {
  return new Map([...main.querySelectorAll(".filters input")].map((input) => [input.name, input.value]));
}

function setSearchTexts(texts) {
  for (const input of main.querySelectorAll(".filters input")) {
    if (texts.has(input.name)) input.value = texts.get(input.name);
  }
}

function refreshLater(delayMs) {
  const isInUse = () =>
    document.hidden || document.querySelector("dialog, main details[open]") || !getSelection().isCollapsed;
  refreshTimer = setTimeout(() => (isInUse() ? refreshLater(delayMs) : render(true)), delayMs);
}

async function render(isBackground = false) {
  const mine = ++turn;
  const now = place();
  clearTimeout(refreshTimer);
  main.ariaBusy = String(!isBackground);
  const before = searchTexts();
  const { title, content, refreshMs } = await build(now, isBackground);
  if (mine !== turn) return;
  const typedMeanwhile = new Map([...searchTexts()].filter(([name, text]) => text !== before.get(name)));
  document.title = `${title} · Siding`;
  showFrame(now.name);
  replaceKeepingFocus(content);
  setSearchTexts(typedMeanwhile);
  main.ariaBusy = "false";
  const placeName = `${now.name} ${now.fields.key}`;
  if (shownPlace && placeName !== shownPlace) {
    main.focus({ preventScroll: true });
    scrollTo(0, 0);
  }
  shownPlace = placeName;
  if (refreshMs) refreshLater(refreshMs);
}

whenLoggedOut(async () => (me = await logIn(me?.name)));
document.getElementById("skip").addEventListener("click", () => main.focus());
document.getElementById("logout").addEventListener("click", async () => {
  try {
    await request("POST", "logout");
  } catch (error) {
    if (!error.needsLogin) return toast(`You are still logged in. ${error.message}`);
  }
  location.reload();
});
addEventListener("hashchange", () => render());
render();
