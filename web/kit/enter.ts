import {
  connect,
  RoomtickError,
  type Game,
  type JoinOptions,
  type Reason,
  type Room,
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

function showEnd(reason: Reason, detail: string): void {
  if (reason === "left") return show();
  const again = (): void => {
    const url = new URL(location.href);
    if (!url.searchParams.has("room")) return location.reload();
    url.searchParams.delete("room");
    location.assign(url);
  };
  show(
    element("b", {}, headlines[reason] ?? "Something went wrong"),
    element("p", {}, detail),
    element("button", { onclick: again }, "Play again"),
  );
}

/** Joins the page's own server, and tells the player how the connection fares. */
export async function enter<G extends Game>(game: G, options?: JoinOptions<G>): Promise<Room<G>> {
  const query = new URLSearchParams(location.search);
  show("Connecting…");
  try {
    const room = await connect(location.origin).join(game, {
      name: playerName(),
      room: query.get("room") ?? undefined,
      spectate: query.has("spectate"),
      rules: game.predicted ? "rules.wasm" : undefined,
      ...options,
    });
    show();
    let timer: number | undefined;
    room.onStatus((status) => {
      clearTimeout(timer);
      if (status === "resuming") timer = setTimeout(show, patienceMs, "Reconnecting…");
      else show();
    });
    room.onClose(showEnd);
    networkOverlay(room);
    Object.assign(window, { room });
    return room;
  } catch (error) {
    if (error instanceof RoomtickError) showEnd(error.reason, error.message);
    throw error;
  }
}
