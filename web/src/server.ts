// A server as the program sees it: the ways to a seat. types.ts has the contract.
import { Identity } from "./identity.js";
import { readLeaderboard } from "./leaderboard.js";
import { watchRooms } from "./list.js";
import { keepSeat, suits, takeSeat, type SavedSeat } from "./reload.js";
import { checkGame, type Wish } from "./request.js";
import { LiveRoom, type Platform } from "./room.js";
import {
  RoomtickError,
  type Clock,
  type ConnectOptions,
  type Game,
  type Leaderboard,
  type LeaderboardQuery,
  type RoomInfo,
  type Unsubscribe,
  type WasmSource,
} from "./types.js";
import { asError, compile } from "./wasm.js";
import { socketUrl } from "./wire.js";

const realClock: Clock = {
  now: () => performance.now(),
  after(delayMs, callback) {
    const timer = setTimeout(callback, Math.ceil(delayMs));
    return () => clearTimeout(timer);
  },
};

/** Rejects as soon as the signal aborts, whatever the work is waiting for. */
function unlessAborted<T>(signal: AbortSignal | undefined, work: Promise<T>): Promise<T> {
  return new Promise((resolve, reject: (reason: unknown) => void) => {
    const abort = (): void => reject(signal!.reason);
    if (signal?.aborted) abort();
    signal?.addEventListener("abort", abort);
    void work.then(resolve, reject).finally(() => signal?.removeEventListener("abort", abort));
  });
}

export class LiveServer {
  readonly #place: Pick<Platform, "url" | "WebSocket" | "clock" | "webrtc">;
  readonly #wasm?: WasmSource;
  readonly #identity: Identity;

  constructor(url: string | URL, options: ConnectOptions) {
    const WebSocket = options.WebSocket ?? (globalThis.WebSocket as ConnectOptions["WebSocket"]);
    if (!WebSocket)
      throw new RoomtickError(
        "invalid",
        'there is no global WebSocket here; `import WebSocket from "ws"` and call connect(url, { WebSocket })',
      );
    const { clock = realClock, webrtc } = options;
    this.#place = { url: socketUrl(url), WebSocket, clock, webrtc };
    this.#wasm = options.wasm;
    this.#identity = new Identity(this.#place.url, options.token);
  }

  get guestToken(): string | undefined {
    return this.#identity.guest;
  }

  join(game: Game, wish: Wish = {}): Promise<LiveRoom> {
    return this.#handOver(wish, this.#find(game, wish));
  }

  queue(game: Game, wish: Wish = {}): Promise<LiveRoom> {
    return this.join(game, { ...wish, how: "queue" });
  }

  async resume(game: Game, wish: Wish = {}): Promise<LiveRoom | undefined> {
    checkGame(game);
    return this.#handOver(
      wish,
      this.#reclaim(game, wish, () => true),
    );
  }

  rooms(
    game: Game,
    callback: (rooms: RoomInfo[]) => void,
    onError?: (error: RoomtickError) => void,
  ): Unsubscribe {
    checkGame(game);
    return watchRooms(() => this.#load(), this.#place.clock, game, callback, onError);
  }

  async leaderboard(game: Game, board: string, query: LeaderboardQuery = {}): Promise<Leaderboard> {
    checkGame(game);
    return readLeaderboard(this.#place.url, game.name, board, query);
  }

  async #load(source?: WasmSource): Promise<Platform> {
    const [core, rules] = await Promise.all([
      compile(this.#wasm ?? new URL("./roomtick.wasm", import.meta.url)),
      source ? compile(source) : undefined,
    ]);
    return { ...this.#place, core, rules };
  }

  #seatsKey(game: Game): string {
    return `roomtick seats ${this.#place.url} ${game.name}`;
  }

  /** The program gets the room, or else has cancelled and is left with no new seat. */
  async #handOver<Found extends LiveRoom | undefined>(
    { signal, insteadOf }: Wish,
    finding: Promise<Found>,
  ): Promise<Found> {
    try {
      const room = await unlessAborted(signal, finding);
      // The server sees to this too, unless the old room is on another.
      if (room) void insteadOf?.leave();
      return room;
    } catch (error) {
      finding.then((room) => room?.cancel(), Boolean);
      throw error;
    }
  }

  async #find(game: Game, wish: Wish): Promise<LiveRoom> {
    checkGame(game);
    if (wish.ticket) return this.#claim(game, wish);
    const mayResume = wish.resume !== false && !wish.insteadOf;
    const old = mayResume && (await this.#reclaim(game, wish, (seat) => suits(seat, wish)));
    return (
      old ||
      this.#identity.seat((token) => this.#claim(game, { ...wish, token }), wish.how === "queue")
    );
  }

  async #reclaim(
    game: Game,
    wish: Wish,
    wanted: (seat: SavedSeat) => boolean,
  ): Promise<LiveRoom | undefined> {
    // A page that is left while it loads still has its seat saved.
    await this.#load(wish.rules);
    wish.signal?.throwIfAborted();
    const saved = takeSeat(this.#seatsKey(game), wanted);
    if (!saved) return undefined;
    return this.#claim(game, { ...wish, ticket: saved.ticket }, saved).catch(() => undefined);
  }

  async #claim(game: Game, wish: Wish, saved?: SavedSeat): Promise<LiveRoom> {
    const platform = await this.#load(wish.rules);
    wish.signal?.throwIfAborted();
    const room = await LiveRoom.start(platform, game, wish).catch((error: unknown) => {
      throw asError(error);
    });
    if (wish.resume !== false) keepSeat(this.#seatsKey(game), room, wish, saved);
    await unlessAborted(wish.signal, room.joined).catch((error: unknown) => {
      room.cancel();
      throw error;
    });
    return room;
  }
}
