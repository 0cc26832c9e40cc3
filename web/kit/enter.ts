import {
  connect,
  RoomtickError,
  type ConnectOptions,
  type Game,
  type JoinOptions,
  type QueueOptions,
  type Reason,
  type Room,
  type SeatOptions,
  type Server,
} from "roomtick";

import { element } from "./dom.js";
import { playerName } from "./name.js";
import { networkOverlay } from "./overlay.js";

const headlines: Partial<Record<Reason, string>> = {
  kicked: "You were removed from the room",
  room_closed: "The room has closed",
  timeout: "The connection was lost",
  too_slow: "The connection is too slow",
  replaced: "Your seat is in use somewhere else",
  shutdown: "The server has stopped",
  unknown_game: "The server does not have this game",
  unknown_room: "That room has ended",
  full: "The room is full",
  bad_ticket: "Your seat was given up",
  incompatible: "The game has changed",
  unreachable: "The server does not answer",
  crashed: "The game has crashed",
  too_frequent: "Too many tries",
  rejected: "The game did not let you in",
  unauthorized: "Please sign in",
  banned: "You are banned from this game",
  wrong_password: "The room needs its password",
  outdated: "The game has been updated",
};

/** A room that moves or recovers is back well within this, and the player need not know. */
const patienceMs = 500;

let notice: HTMLElement | undefined;

function show(...content: (Node | string)[]): void {
  notice?.remove();
  if (content.length === 0) return;
  notice = element("div", { className: "rt-notice", role: "status" }, ...content);
  document.body.append(notice);
}

/** What to tell a player whose join failed, or whose room closed. */
export const headline = (reason: Reason): string => headlines[reason] ?? "Something went wrong";

function showEnd(reason: Reason, detail: string): void {
  if (reason === "left") return show();
  const mustUpdate = reason === "outdated" || reason === "incompatible";
  const again = (): void => {
    const url = new URL(location.href);
    for (const name of mustUpdate ? [] : ["room", "code"]) url.searchParams.delete(name);
    if (url.href === location.href) location.reload();
    else location.assign(url);
  };
  show(
    element("b", {}, headline(reason)),
    element("p", { dir: "auto" }, detail),
    element("button", { onclick: again }, mustUpdate ? "Reload" : "Play again"),
  );
}

function askPassword(wasWrong: boolean): Promise<string> {
  return new Promise((resolve) => {
    const field = element("input", { type: "password", required: true, ariaLabel: "Password" });
    const onsubmit = (event: Event): void => {
      event.preventDefault();
      resolve(field.value);
    };
    show(
      element("b", {}, headline("wrong_password")),
      element("p", {}, wasWrong ? "That was not it." : "Ask whoever made the room."),
      element("form", { onsubmit }, field, " ", element("button", {}, "Join")),
    );
    field.focus();
  });
}

/** Tells the player how the room's connection fares. `enter` and `enterQueue` do so already. */
export function attend<G extends Game>(room: Room<G>): Room<G> {
  let timer: number | undefined;
  show();
  room.onStatus((status) => {
    clearTimeout(timer);
    if (status === "resuming") timer = setTimeout(show, patienceMs, "Reconnecting…");
    else show();
  });
  room.onClose(showEnd);
  networkOverlay(room);
  Object.assign(window, { room });
  return room;
}

let server: Server | undefined;

/** The page's own server. For a signed-in player, call this with their token before all else. */
export const pageServer = (options?: ConnectOptions): Server =>
  (server = options || !server ? connect(location.origin, options) : server);

/** The player's name, and the game's steps if it predicts. */
const seatDefaults = (game: Game): Pick<SeatOptions, "name" | "rules"> => ({
  name: playerName(),
  rules: game.predicted ? "rules.wasm" : undefined,
});

/** A player who cancelled, or who still has their old room, is told by the page itself. */
function fail(error: unknown, { insteadOf }: Pick<SeatOptions, "insteadOf">): never {
  if (error instanceof RoomtickError && !insteadOf) showEnd(error.reason, error.message);
  else show();
  throw error;
}

/** Joins the page's own server. Unless the options choose a room, `?room=` or `?code=` may. */
export async function enter<G extends Game>(
  game: G,
  options: JoinOptions<G> = {},
): Promise<Room<G>> {
  const query = new URLSearchParams(location.search);
  const { room, code, create, insteadOf } = options;
  const linked = !(room || code || create === "always" || options.private || insteadOf) && {
    room: query.get("room") ?? undefined,
    code: query.get("code") ?? undefined,
    spectate: query.has("spectate"),
  };
  const joining = { ...seatDefaults(game), ...linked, ...options };
  for (;;) {
    if (!insteadOf) show("Connecting…");
    try {
      return attend(await pageServer().join(game, joining));
    } catch (error) {
      if (!linked || (error as RoomtickError).reason !== "wrong_password") fail(error, options);
      joining.password = await askPassword(!!joining.password);
    }
  }
}

/** Waits in the queue of the page's own server. The page shows the wait, from `onWaiting`. */
export function enterQueue<G extends Game>(
  game: G,
  options: QueueOptions<G> = {},
): Promise<Room<G>> {
  return pageServer()
    .queue(game, { ...seatDefaults(game), ...options })
    .then(attend, (error: unknown) => fail(error, options));
}

/** The room that this tab was in before a reload, if its seat is still there. */
export async function enterAgain<G extends Game>(game: G): Promise<Room<G> | undefined> {
  const room = await pageServer().resume(game, seatDefaults(game));
  return room && attend(room);
}

/**
 * Takes a seat instead of the room's, and loads the page again, where `enter` reclaims it. So a
 * page needs no code to take its game apart. If it rejects, the player still has the old seat.
 */
export async function changeRoom<G extends Game>(
  game: G,
  room: Room<G>,
  options: JoinOptions<G>,
): Promise<void> {
  const { code } = await pageServer().join(game, {
    name: playerName(),
    ...options,
    insteadOf: room,
  });
  const url = new URL(location.href);
  for (const name of ["room", "spectate"]) url.searchParams.delete(name);
  url.searchParams.set("code", code);
  if (options.spectate) url.searchParams.set("spectate", "");
  url.hash = "";
  location.replace(url);
}
