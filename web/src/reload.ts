// Carries seats across a reload of the page.
//
// A duplicated tab gets a copy of sessionStorage. So a ticket lies there only between one page's
// end and the next one's start, and a living page has none to be copied.
import { wishKey, type Wish } from "./request.js";
import type { LiveRoom } from "./room.js";
import { withStorage } from "./storage.js";

export interface SavedSeat {
  ticket: string;
  id: number;
  code: string;
  spectate: boolean;
  /** The `wishKey` that it was got with, unless its room was named. */
  wish?: string;
}

const mostSaved = 16;

const bareCode = (code: string): string => code.replace(/[\s-]/g, "").toUpperCase();
const namesRoom = ({ room, code }: Wish): boolean => !!(Number(room) || code);

/** A page that now asks for something else does not want its old seat. */
export function suits(seat: SavedSeat, wish: Wish): boolean {
  if (seat.spectate !== !!wish.spectate) return false;
  if (!namesRoom(wish)) return seat.wish === wishKey(wish);
  return Number(wish.room) === seat.id || bareCode(wish.code ?? "") === bareCode(seat.code);
}

/** The newest comes first. */
function editSeats<T>(key: string, edit: (seats: SavedSeat[]) => T): T | undefined {
  return withStorage("sessionStorage", (storage) => {
    const text = storage.getItem(key);
    storage.removeItem(key);
    const seats = JSON.parse(text ?? "[]") as SavedSeat[];
    const result = edit(seats);
    if (seats.length > 0) storage.setItem(key, JSON.stringify(seats.slice(0, mostSaved)));
    return result;
  });
}

export function takeSeat(key: string, wanted: (seat: SavedSeat) => boolean): SavedSeat | undefined {
  return editSeats(key, (seats) => {
    const index = seats.findIndex(wanted);
    return index < 0 ? undefined : seats.splice(index, 1)[0];
  });
}

/** `claimed` is the seat that the room is reclaiming, if any. */
export function keepSeat(key: string, room: LiveRoom, wish: Wish, claimed?: SavedSeat): void {
  if (typeof addEventListener !== "function") return;
  const listening = new AbortController();
  const stop = (): void => listening.abort();
  let saved: SavedSeat | undefined;
  const hide = (): void => {
    const { ticket, id, code } = room;
    const asked = { spectate: !!wish.spectate, wish: namesRoom(wish) ? undefined : wishKey(wish) };
    room.pump.paused = true;
    saved = ticket ? { id, code, ...asked, ...claimed, ticket } : claimed;
    editSeats(key, (seats) => saved && seats.unshift(saved));
  };
  // The browser kept the page whole, and has gone back to it.
  const show = (): void => {
    if (!room.pump.paused) return;
    takeSeat(key, ({ ticket }) => ticket === saved?.ticket);
    room.pump.paused = false;
    room.poll();
  };
  addEventListener("pagehide", hide, { signal: listening.signal });
  addEventListener("pageshow", show, { signal: listening.signal });
  room.onClose(stop);
  room.joined.catch(stop);
}
