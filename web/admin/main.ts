// The frame of the dashboard: signing in, and which page the address names.
import { toasts } from "./actions";
import { call, server, useToken } from "./api";
import { button, fill, form, h, labelled, link, mono } from "./dom";
import { messageOf } from "./format";
import { bans, replays, rooms } from "./lists";
import { overview } from "./overview";
import { players } from "./players";
import { leaveAll, playground } from "./playground";
import { room } from "./room";

type Page = (signal: AbortSignal, query: URLSearchParams) => HTMLElement[];

const pages = new Map<string, Page>(
  Object.entries({ overview, rooms, players, playground, replays, bans }),
);
const brand = (): HTMLElement =>
  h("div", "brand", h("img", { src: "icon.svg", alt: "" }), "Roomtick");
const presence = h("p", "presence");
const links = new Map([...pages.keys()].map((name) => [name, link(`#/${name}`, name)]));
const foot = h(
  "footer",
  {},
  presence,
  button("Sign out", () => showSignIn(), "quiet"),
);
const side = h("aside", {}, brand(), h("nav", {}, ...links.values()), foot);
const stage = h("main", "stack");
let life: AbortController | undefined;

function showPage(): void {
  const [path, search] = location.hash.slice(2).split("?");
  const [given, id, tab] = path.split("/");
  const name = pages.has(given) ? given : "overview";
  life?.abort();
  life = new AbortController();
  const content =
    name === "rooms" && /^\d+$/.test(id ?? "")
      ? room(life.signal, id, tab)
      : pages.get(name)!(life.signal, new URLSearchParams(search));
  for (const [each, element] of links) element.ariaCurrent = each === name ? "page" : null;
  document.title = `${name[0].toUpperCase()}${name.slice(1)} · Roomtick`;
  stage.replaceChildren(...content);
  if (!stage.isConnected) document.body.replaceChildren(side, stage, toasts);
}

function showSignIn(why = ""): void {
  life?.abort();
  life = undefined;
  useToken("");
  leaveAll();
  const box = h("input", { type: "password", required: true, autocomplete: "off" });
  const complaint = h("p", { className: "bad", role: "alert" }, why);
  function signIn(): void {
    // The whole file may have been pasted, and a header can hold only ASCII.
    useToken(/[!-~]*$/.exec(box.value.trim().replace(/^roomtick-admin-token\s*1/, ""))![0] || "?");
    call("workers").then(showPage, (error) => {
      useToken("");
      fill(complaint, messageOf(error));
    });
  }
  const hint = h(
    "p",
    "dim",
    "The server made it at its first start:",
    h("br"),
    mono("tail -1 roomtick-data/admin.token"),
  );
  const fields = form(
    signIn,
    brand(),
    labelled("Admin token", box),
    complaint,
    h("button", "primary", "Sign in"),
    hint,
  );
  document.title = "Sign in · Roomtick";
  document.body.replaceChildren(Object.assign(fields, { className: "card sign-in" }));
  box.focus();
}

for (const [event, tone, text] of [
  ["online", "good", location.host],
  ["offline", "bad", "No answer; retrying"],
])
  server.addEventListener(event, () => fill(presence, h("span", tone, "●"), ` ${text}`));
server.addEventListener("refused", () => life && showSignIn("The server has another token now"));
addEventListener("hashchange", () => life && showPage());
addEventListener("keydown", (event) => {
  const search = document.querySelector<HTMLElement>("input[type=search]");
  if (event.key !== "/" || !search || event.target instanceof HTMLInputElement) return;
  event.preventDefault();
  search.focus();
});

if (useToken()) showPage();
else showSignIn();
