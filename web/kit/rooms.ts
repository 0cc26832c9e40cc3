// The room browser: a dialog over the game, with the live list, codes and new rooms.
import type { Game, JoinOptions, OptionsOf, Room, RoomInfo, RoomtickError } from "roomtick";

import { element, style } from "./dom.js";
import { changeRoom, headline, pageServer } from "./enter.js";

export interface RoomBrowserOptions<G extends Game> {
  /** What the list calls a room. */
  describe(room: RoomInfo<G>): string;
  /** The options that a new room's maker picks: a label for a bool, or one for each value. */
  choices?: { [Name in keyof OptionsOf<G>]?: string | Record<string, string> };
}

type Go = (options: JoinOptions) => void;

const mostRows = 200;

const css = `
.rt-rooms { box-sizing: border-box; width: min(94vw, 38rem); padding: 18px 22px 20px;
  margin-top: 8vh; max-height: 88vh;
  background: #0d1424f5; border: 1px solid #2b3b5e; border-radius: 10px; color: #dbe7ff;
  font: 14px/1.5 system-ui, sans-serif; color-scheme: dark; accent-color: #3de0ff }
.rt-rooms::backdrop { background: #0007 }
.rt-rooms [hidden], .rt-rooms [role=alert]:empty { display: none }
.rt-rooms h2 { flex: 1; margin: 0; font-size: 20px; font-weight: 500 }
.rt-rooms h3 { margin: 16px 0 6px; color: #8fa1c4; font-size: 11px; letter-spacing: 0.14em;
  text-transform: uppercase }
.rt-rooms p { margin: 6px 0 0; color: #8fa1c4 }
.rt-rooms code { color: #3de0ff; font: 600 16px ui-monospace, monospace; user-select: all }
.rt-rooms [role=alert] { margin-top: 12px; color: #ffb84d }
.rt-rooms :is(div, form, li, label) { display: flex; align-items: center; gap: 6px 10px }
.rt-rooms form { flex-wrap: wrap }
.rt-rooms ul { max-height: 36vh; margin: 0; padding: 0; overflow: auto }
.rt-rooms li { padding: 6px 10px; border-radius: 6px }
.rt-rooms li:nth-child(odd) { background: #ffffff0a }
.rt-rooms li[aria-current] { box-shadow: inset 2px 0 #3de0ff }
.rt-rooms li > span { flex: 1; min-width: 0; overflow-wrap: anywhere }
.rt-rooms small { display: block; color: #8fa1c4; font-size: 12px }
.rt-rooms :is(button, select, input:not([type=checkbox])) { box-sizing: border-box; height: 32px;
  margin: 0; padding: 0 12px; background: #16213a; border: 1px solid #2b3b5e; border-radius: 6px;
  color: inherit; font: inherit }
.rt-rooms input:not([type=checkbox]) { flex: 1 1 7rem; min-width: 0; background: #080d19 }
.rt-rooms button { cursor: pointer }
.rt-rooms button:enabled:hover { border-color: #3de0ff }
.rt-rooms button:disabled { opacity: 0.35; cursor: default }
.rt-rooms[aria-busy=true] button { cursor: progress }
`;

const counted = (count: number, noun: string): string =>
  count > 0 ? `${count} ${noun}${count === 1 ? "" : "s"}` : "";

function form(submit: () => void, ...parts: Node[]): HTMLElement {
  const onsubmit = (event: Event): void => {
    event.preventDefault();
    submit();
  };
  return element("form", { onsubmit }, ...parts);
}

const passwordField = (placeholder: string): HTMLInputElement =>
  element("input", { type: "password", placeholder, ariaLabel: placeholder, autocomplete: "off" });

function creationForm(choices: object, present: object, go: Go): HTMLElement {
  const readers: Record<string, () => unknown> = {};
  const fields = Object.entries(choices).map(([name, choice]: [string, string | object]) => {
    const value = (present as Record<string, unknown>)[name];
    if (typeof choice === "string") {
      const box = element("input", { type: "checkbox", checked: !!value });
      readers[name] = () => box.checked;
      return element("label", {}, box, choice);
    }
    const menu = element("select", { ariaLabel: name });
    for (const [key, label] of Object.entries(choice) as [string, string][])
      menu.add(new Option(label, key, false, key === String(value)));
    readers[name] = () => (typeof value === "number" ? Number(menu.value) : menu.value);
    return menu;
  });
  const hidden = element("input", { type: "checkbox" });
  const password = passwordField("Password, if any");
  const create = (): void =>
    go({
      create: "always",
      private: hidden.checked,
      password: password.value,
      options: Object.fromEntries(Object.entries(readers).map(([name, read]) => [name, read()])),
    });
  const privacy = element("label", { title: "Found only by its code" }, hidden, "Private");
  return form(create, ...fields, privacy, password, element("button", {}, "Create"));
}

/** A row lasts as long as its room, so that news never takes a button from under a finger. */
class RoomList<G extends Game> {
  readonly list = element("ul", { ariaLabel: "Public rooms" });
  readonly note = element("p");
  readonly #rows = new Map<number, { item: HTMLElement; show(info: RoomInfo<G>): void }>();

  constructor(
    private readonly ownId: number,
    private readonly describe: (info: RoomInfo<G>) => string,
    private readonly go: Go,
  ) {}

  show(rooms: readonly RoomInfo<G>[]): void {
    const shown = new Map(rooms.slice(0, mostRows).map((info) => [info.id, info]));
    for (const [id, { item }] of this.#rows) {
      if (shown.has(id)) continue;
      item.remove();
      this.#rows.delete(id);
    }
    for (const info of shown.values()) (this.#rows.get(info.id) ?? this.#add(info)).show(info);
    const more = counted(rooms.length - shown.size, "more room");
    this.note.textContent = rooms.length === 0 ? "There are none." : more && `And ${more}.`;
  }

  #add({ id, code }: RoomInfo<G>): { show(info: RoomInfo<G>): void } {
    const isOwn = id === this.ownId;
    const isWatching = new URLSearchParams(location.search).has("spectate");
    const [title, facts] = [element("bdi"), element("small")];
    const watch = element("button", { onclick: () => this.go({ code, spectate: true }) }, "Watch");
    const join = element("button", { onclick: () => this.go({ code }) }, "Join");
    const item = element("li", {}, element("span", {}, title, facts), watch, join);
    if (isOwn) item.ariaCurrent = "true";
    const show = (info: RoomInfo<G>): void => {
      title.textContent = this.describe(info);
      facts.textContent = [
        ...[code, `${info.players} of ${info.seats} players`, counted(info.bots, "bot")],
        ...[counted(info.spectators, "spectator"), info.password && "password"],
        isOwn && "you are here",
      ]
        .filter(Boolean)
        .join(" · ");
      join.disabled = !info.open || (isOwn && !isWatching);
      // The room would end with its last player's seat.
      watch.disabled = isOwn && (isWatching || info.players < 2);
    };
    this.list.append(item);
    this.#rows.set(id, { item, show });
    return { show };
  }
}

/** Gives the function that opens it. The list is watched only while it is open. */
export function roomBrowser<G extends Game>(
  game: G,
  room: Room<G>,
  options: RoomBrowserOptions<G>,
): () => void {
  const alert = element("p", { role: "alert" });
  const code = element("input", { required: true, placeholder: "XXXX-XXXX", ariaLabel: "Code" });
  const password = Object.assign(passwordField("Password"), { hidden: true });
  Object.assign(code, { autocomplete: "off", autocapitalize: "characters", spellcheck: false });
  let spectate = false;
  code.oninput = () => (spectate = false);

  const go: Go = (wish) => {
    if (dialog.ariaBusy === "true") return;
    dialog.ariaBusy = "true";
    alert.textContent = "";
    changeRoom(game, room, wish as JoinOptions<G>).catch(({ reason, message }: RoomtickError) => {
      dialog.ariaBusy = "false";
      alert.textContent = wish.code && reason === "unknown_room" ? "Not found" : headline(reason);
      alert.append(`: ${message}.`);
      if (reason !== "wrong_password") return;
      if (!wish.password) alert.textContent = `${headline(reason)}.`;
      [code.value, spectate, password.hidden] = [wish.code!, !!wish.spectate, false];
      password.focus();
      password.select();
    });
  };

  const rooms = new RoomList<G>(room.id, (info) => options.describe(info), go);
  const close = element("button", { onclick: () => dialog.close() }, "Back to the game");
  const byCode = (): void => go({ code: code.value, password: password.value, spectate });
  const dialog: HTMLDialogElement = element(
    "dialog",
    { className: "rt-rooms", ariaLabel: "Rooms" },
    element("div", {}, element("h2", {}, "Rooms"), close),
    element("p", {}, "Friends join you with the code ", element("code", {}, room.code)),
    ...[element("h3", {}, "Public rooms"), rooms.list, rooms.note],
    element("h3", {}, "Join by code"),
    form(byCode, code, password, element("button", {}, "Enter")),
    element("h3", {}, "New room"),
    creationForm(options.choices ?? {}, room.options, go),
    alert,
  );
  style(css);
  document.body.append(dialog);

  return () => {
    if (dialog.open) return;
    rooms.note.textContent = "Looking…";
    const stop = pageServer().rooms(
      game,
      (list) => rooms.show(list),
      ({ reason }) => (rooms.note.textContent = `${headline(reason)}.`),
    );
    dialog.addEventListener("close", stop, { once: true });
    dialog.showModal();
  };
}
