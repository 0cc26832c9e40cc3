/**
 * Records what a page is sent, then plays it to the SDK at 60 frames a second of virtual time, and
 * times all that the SDK does. Arguments: URL SCHEMA SECONDS.
 */
import { setTimeout as sleep } from "node:timers/promises";
import WebSocket from "ws";
import { connect, loadGame } from "../../tests/support/sdk.mjs";
import { joinVirtually, recording } from "../../tests/support/virtual.mjs";

export interface PageFrames {
  readonly joinMs: number;
  readonly frameMicroseconds: number;
}

interface Message {
  readonly ms: number;
  readonly data: Buffer;
}

const TIMING_MS = 1500;

const [url, schema, seconds] = process.argv.slice(2);
const game = await loadGame(schema);
const tape: Message[] = [];
const live = await connect(url, { WebSocket: recording(WebSocket, tape) }).join(game);
const joining = tape.splice(0);
await sleep(Number(seconds) * 1000);
const playing = tape.splice(0);
await live.leave();

async function timeOnePass(): Promise<PageFrames> {
  const { clock, socket, joined } = await joinVirtually(connect, game, {});
  function play(messages: readonly Message[]): number {
    const startMs = performance.now();
    for (const message of messages) {
      clock.advance(message.ms - clock.ms);
      socket.onmessage(message);
    }
    return performance.now() - startMs;
  }
  const joinMs = play(joining);
  const room = await joined;
  let frames = 0;
  room.onFrame(() => frames++);
  const playingMs = play(playing);
  if (room.status !== "playing" || room.stats.desyncs > 0) throw new Error("the replay went wrong");
  return { joinMs, frameMicroseconds: (playingMs * 1000) / frames };
}

const passes: PageFrames[] = [];
for (const endMs = performance.now() + TIMING_MS; passes.length < 3 || performance.now() < endMs; )
  passes.push(await timeOnePass());
const median = (key: keyof PageFrames): number =>
  passes.map((pass) => pass[key]).sort((a, b) => a - b)[passes.length >> 1] ?? NaN;
console.log(
  JSON.stringify({ joinMs: median("joinMs"), frameMicroseconds: median("frameMicroseconds") }),
);
process.exit(0);
