// The live list of a game's rooms: a client without a seat, and another whenever one closes.
import { Core } from "./core.js";
import { attempt } from "./events.js";
import { Pump } from "./pump.js";
import { requestFor } from "./request.js";
import type { Platform } from "./room.js";
import { RoomtickError, type Game, type Reason, type RoomInfo, type Unsubscribe } from "./types.js";
import { asError } from "./wasm.js";
import { Wire } from "./wire.js";

const closedStatus = 3;
const firstPauseMs = 250;
const longestPauseMs = 5000;
const lasting: Reason[] = ["unknown_game", "incompatible", "invalid"];

export function watchRooms(
  load: () => Promise<Platform>,
  clock: Platform["clock"],
  game: Game,
  callback: (rooms: RoomInfo[]) => void,
  onError?: (error: RoomtickError) => void,
): Unsubscribe {
  let isStopped = false;
  let stop: Unsubscribe | undefined;
  let pauseMs = firstPauseMs;
  /** By their JSON, so that only the rooms that changed are parsed. */
  let known = new Map<string, RoomInfo>();

  function fail(cause: unknown): void {
    stop?.();
    if (isStopped) return;
    const error = asError(cause);
    const lasts = lasting.includes(error.reason);
    // A crowd that was dropped together comes back spread out.
    if (!lasts) stop = clock.after(pauseMs * (0.5 + Math.random()), start);
    pauseMs = Math.min(2 * pauseMs, longestPauseMs);
    attempt(() => {
      if (onError) onError(error);
      else if (lasts) throw error;
    });
  }

  async function watch(): Promise<void> {
    const platform = await load();
    let arriving = new Map<string, RoomInfo>();
    let hasNews = false;
    const core: Core = await Core.start(platform.core, {
      open: (_context, _transport, _path, place) => wire.open(place),
      aim: (_context, url) => wire.aim(core.heap.text(url)),
      shut: () => wire.shut(),
      send: (at, size) => wire.send(core.heap.refresh().bytes, at, size),
      listed(at) {
        const json = core.heap.text(at);
        if (at) arriving.set(json, known.get(json) ?? (JSON.parse(json) as RoomInfo));
        else [known, arriving, hasNews] = [arriving, new Map<string, RoomInfo>(), true];
      },
    });
    if (isStopped) return;
    core.create(requestFor(game, { how: "watch" }), false);
    const pump = new Pump(core, clock, {
      crashed: fail,
      updated(status) {
        if (status === closedStatus) return fail(new RoomtickError(...core.ending()));
        if (!hasNews) return;
        hasNews = false;
        pauseMs = firstPauseMs;
        attempt(callback, [...known.values()]);
      },
    });
    const wire: Wire = new Wire(platform.url, platform.WebSocket, pump);
    stop = () => {
      pump.stop();
      wire.shut();
    };
    pump.run();
  }

  const start = (): void => void watch().catch(fail);
  start();
  return () => {
    isStopped = true;
    stop?.();
  };
}
