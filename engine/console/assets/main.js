// Shows the page that the address names.
import { loginName, read, request, whenLoggedOut } from "./api.js";
import { button, empty, h, link, setChildren, toast } from "./dom.js";
import { groupPage } from "./group.js";
import { groupsPage } from "./groups.js";
import { historyPage } from "./history.js";
import { logIn } from "./login.js";
import { overviewPage } from "./overview.js";
import { patchChildren } from "./patch.js";
import { reasonsPage } from "./reasons.js";
import { cancelRefresh, markOutdated, markUpToDate, REFRESH_MS, refreshAfter, RETRY_MS } from "./refresh.js";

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
let shownAddress; // null while the page only says that it could not be loaded
let memory = {}; // what a page keeps from one refresh to the next

function place() {
  const [, name, rest] = /^#?([^?]*)\??(.*)$/s.exec(location.hash);
  return {
    name: name || "overview",
    fields: Object.fromEntries([...new URLSearchParams(rest)].filter(([, value]) => value)),
  };
}

// A page returns {title, content}, and `refreshMs` if it is to be read again sooner than others.
async function build({ name, fields }, isBackground) {
  const background = isBackground ? 1 : null;
  if (!me) [me] = await read("whoami", { background });
  const show = PAGES.get(name);
  if (!show)
    return { title: "No such page", content: empty("There is no such page", link("Go to the overview", "#overview")) };
  return show({
    fields,
    memory,
    routes: me.sees.toSorted(),
    mayRepair: (route) => me.repairs.includes(route),
    read: (question, values) => read(question, { ...values, background }),
    changed(news) {
      toast(news);
      render();
    },
  });
}

function troublePage(error) {
  const again = button("Try again", () => render());
  const words =
    error.code === "not_allowed"
      ? empty("Your login has no route to see", "Ask whoever runs Siding for access.")
      : empty("This page could not be loaded", error.message);
  const content = [words, h("p", { class: "centre" }, again)];
  return { title: "Trouble", content: h("div", { role: "alert" }, content), refreshMs: RETRY_MS, error };
}

function showFrame(name) {
  document.querySelector("#top nav").hidden = !me;
  document.getElementById("account").hidden = !loginName();
  const shownName = document.getElementById("name");
  if (shownName.textContent !== loginName()) shownName.textContent = loginName() ?? "";
  for (const tab of document.querySelectorAll("#top nav a")) {
    tab.ariaCurrent = tab.hash === `#${name === "group" ? "groups" : name}` ? "page" : null;
  }
}

// The same control has the focus afterwards, if it is still there.
function replaceKeepingFocus(content) {
  const controls = () => [...main.querySelectorAll("a, button, input, select, summary")];
  const mark = (control) => control.name || control.hash || control.textContent;
  const focused = controls().includes(document.activeElement) && mark(document.activeElement);
  setChildren(main, content);
  if (focused) (controls().find((control) => mark(control) === focused) ?? main).focus({ preventScroll: true });
}

// The text in the bar of filters, by the field's name.
function searchTexts() {
  return new Map([...main.querySelectorAll(".filters input")].map((input) => [input.name, input.value]));
}

// What was typed there while the page was loading stays.
function showAnew({ name, fields }, content, textsBefore) {
  const typedMeanwhile = new Map([...searchTexts()].filter(([field, text]) => text !== textsBefore.get(field)));
  replaceKeepingFocus(content);
  for (const input of main.querySelectorAll(".filters input")) {
    if (typedMeanwhile.has(input.name)) input.value = typedMeanwhile.get(input.name);
  }
  const placeName = [name, fields.key, fields.page, name === "history" && (fields.before ?? fields.after)].join(" ");
  if (shownPlace && placeName !== shownPlace) {
    main.focus({ preventScroll: true });
    scrollTo(0, 0);
  }
  shownPlace = placeName;
}

function showInPlace(content) {
  const hadFocus = main.contains(document.activeElement);
  patchChildren(main, h("div", null, content));
  if (hadFocus && !main.contains(document.activeElement)) main.focus({ preventScroll: true });
}

async function render(isBackground = false) {
  const mine = ++turn;
  const [now, address] = [place(), location.hash];
  cancelRefresh();
  main.ariaBusy = String(!isBackground);
  const textsBefore = searchTexts();
  const { title, content, refreshMs, error } = await build(now, isBackground).catch(troublePage);
  if (mine !== turn) return;
  main.ariaBusy = "false";
  refreshAfter(refreshMs ?? REFRESH_MS, () => render(true));
  if (error?.code === "not_allowed") me = shownAddress = null;
  showFrame(now.name);
  const isSamePage = address === shownAddress;
  if (error && isSamePage) return markOutdated(error.message);
  markUpToDate();
  document.title = `${title} · Siding`;
  if (isSamePage || (error && isBackground)) showInPlace(content);
  else showAnew(now, content, textsBefore);
  shownAddress = error ? null : address;
}

whenLoggedOut(async (refusal) => (me = await logIn(loginName(), refusal)));
document.getElementById("skip").addEventListener("click", () => main.focus());
document.getElementById("logout").addEventListener("click", async () => {
  try {
    await request("POST", "logout");
  } catch (error) {
    if (!error.needsLogin) return toast(`You are still logged in. ${error.message}`);
  }
  location.reload();
});
addEventListener("hashchange", () => {
  memory = {};
  render();
});
render();
