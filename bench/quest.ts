/**
 * Scripted players on Quest's JSON port: they walk, fight, loot, chat and come back from the dead.
 * Usage: node bench/quest.ts [--players 1000] [--seconds 30] [--map FILE]
 */
import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import WebSocket from "ws";
import { root, startServer } from "../tests/support/server.mjs";
import { memoryBytes, startCpuClock } from "./harness/usage.ts";

const [HELLO, WELCOME, SPAWN, DESPAWN, MOVE, LOOT_MOVE] = [0, 1, 2, 3, 4, 5];
const [ATTACK, HIT, HURT, CHAT, LOOT, DROP] = [7, 8, 9, 11, 12, 14];
const [DAMAGE, KILL, LIST, WHO, ZONE, DESTROY] = [16, 18, 19, 20, 21, 22];
const SWING_MS = 800;
const STEP_MS = 120;

interface Tile {
  x: number;
  y: number;
}

const { values } = parseArgs({
  options: {
    players: { type: "string", default: "1000" },
    seconds: { type: "string", default: "30" },
    map: { type: "string", default: `${root}games/quest/map.json` },
  },
});
const map = JSON.parse(readFileSync(values.map, "utf8")) as { width: number; collisions: number[] };
const blocked = new Set(map.collisions);
const emptyTally = () => ({ sent: 0, heard: 0, frames: 0, bytes: 0, blows: 0, kills: 0, waits: [] as number[] });
let tally = emptyTally();
let closed = 0;

class Player {
  private readonly socket: WebSocket;
  private readonly mobs = new Map<number, Tile>();
  private at: Tile = { x: 0, y: 0 };
  private id = 0;
  private foe = 0;
  private attacker = 0;
  private drop = 0;
  private spokeAt = 0;
  readonly entered: Promise<void>;

  constructor(port: number) {
    this.socket = new WebSocket(`ws://127.0.0.1:${port}/`);
    this.entered = new Promise((entered, failed) => {
      this.socket.on("error", failed).on("close", () => {
        closed++;
        failed(new Error(`the server closed a connection:\n${server.log()}`));
      });
      this.socket.on("message", (data: Buffer) => {
        this.receive(data.toString());
        if (this.id) entered();
      });
    });
    void this.entered.then(() => this.play());
  }

  private send(...message: (number | string)[]): void {
    tally.sent++;
    this.socket.send(JSON.stringify(message));
  }

  private receive(text: string): void {
    tally.frames++;
    tally.bytes += text.length;
    if (text === "go") return this.send(HELLO, "Scripted", 21, 60);
    const frame = JSON.parse(text) as number[] | number[][];
    for (const message of text.startsWith("[[") ? frame : [frame]) this.hear(message as number[]);
  }

  private hear(message: number[]): void {
    const [type, id = 0, kind = 0, x = 0, y = 0] = message;
    tally.heard++;
    if (type === WELCOME) {
      this.id = id;
      this.at = { x, y };
    } else if (type === LIST && message.length > 1) {
      this.mobs.clear();
      this.send(WHO, ...message.slice(1));
    } else if (type === SPAWN && kind >= 2 && kind <= 14) {
      this.mobs.set(id, { x, y });
    } else if (type === DESPAWN || type === DESTROY) {
      this.mobs.delete(id);
      if (id === this.id) this.send(HELLO, "Scripted", 21, 60);
    } else if (type === ATTACK && message[2] === this.id) {
      this.attacker = id;
    } else if (type === DROP && id === this.foe) {
      this.drop = message[2] ?? 0;
    } else if (type === CHAT && id === this.id) {
      tally.waits.push(performance.now() - this.spokeAt);
    } else if (type === DAMAGE) {
      tally.blows++;
    } else if (type === KILL) {
      tally.kills++;
    }
  }

  /** Wanders over free tiles, so that there is a way, and takes as long as the real client. */
  private async walk(): Promise<void> {
    const from = this.at;
    let { x, y } = from;
    for (let leg = 0; leg < 4; leg++) {
      const way = Math.random() < 0.5 ? 1 : -1;
      const [dx, dy] = leg % 2 ? [0, way] : [way, 0];
      for (let left = leg % 2 ? 3 : 7; left > 0; left--) {
        if (x + dx < 1 || y + dy < 1 || blocked.has((y + dy) * map.width + x + dx)) break;
        [x, y] = [x + dx, y + dy];
      }
    }
    this.at = { x, y };
    this.send(MOVE, x, y);
    await sleep((Math.abs(x - from.x) + Math.abs(y - from.y)) * STEP_MS);
    const zone = (at: Tile) => `${Math.floor((at.x - 1) / 28)},${Math.floor((at.y - 1) / 12)}`;
    if (zone(from) !== zone(this.at)) this.send(ZONE);
  }

  private async fight(foe: number, at: Tile): Promise<void> {
    this.foe = foe;
    this.send(ATTACK, foe);
    await sleep((Math.abs(at.x - this.at.x) + Math.abs(at.y - this.at.y)) * STEP_MS);
    this.at = at;
    for (let swings = 0; swings < 10 && this.mobs.has(foe); swings++) {
      this.send(HIT, foe);
      if (this.mobs.has(this.attacker)) this.send(HURT, this.attacker);
      await sleep(SWING_MS);
    }
    if (!this.drop) return;
    this.send(LOOT_MOVE, at.x, at.y, this.drop);
    this.send(LOOT, this.drop);
    this.drop = 0;
  }

  private async play(): Promise<void> {
    while (this.socket.readyState === WebSocket.OPEN) {
      const near = ([, at]: [number, Tile]) =>
        Math.abs(at.x - this.at.x) < 15 && Math.abs(at.y - this.at.y) < 7;
      const foe = [...this.mobs].find(near);
      await (foe && Math.random() < 0.5 ? this.fight(...foe) : this.walk());
      if (Math.random() < 0.05) {
        this.spokeAt = performance.now();
        this.send(CHAT, "Has anyone seen the king?");
      }
      await sleep(Math.random() * 1000);
    }
  }
}

const count = Number(values.players);
const server = await startServer(["quest", "--json-arrays", "quest:0", "--set", `quest.map=${values.map}`]);
const port = Number(/json-arrays on port (\d+)/.exec(server.log())?.[1]);
await sleep(500);
const idleBytes = memoryBytes(server.pid ?? 0);
for (let joined = 0; joined < count; joined += 20)
  await Promise.all(Array.from({ length: Math.min(20, count - joined) }, () => new Player(port).entered));
await sleep(5000);

async function ticksRun(): Promise<number> {
  const metrics = await (await fetch(`${server.origin}/metrics`)).text();
  return Number(/^roomtick_ticks_total (\d+)/m.exec(metrics)?.[1]);
}

const ticksBefore = await ticksRun();
tally = emptyTally();
const started = performance.now();
const cpuSeconds = startCpuClock(server.pid ?? 0);
await sleep(Number(values.seconds) * 1000);
const ticks = (await ticksRun()) - ticksBefore;
const seconds = (performance.now() - started) / 1000;
const cores = cpuSeconds() / seconds;
const bytes = memoryBytes(server.pid ?? 0);
const waits = tally.waits.toSorted((a, b) => a - b);
const wait = (share: number) => waits[Math.floor(waits.length * share)]?.toFixed(0);
const each = (total: number) => (total / seconds / count).toFixed(1);
const worlds = (await (await fetch(`http://127.0.0.1:${port}/status`)).json()) as number[];
const hertz = ticks / seconds / worlds.filter((people) => people > 0).length;

console.log(`worlds            ${worlds.join(", ")} at ${hertz.toFixed(1)} Hz, with ${closed} connections lost`);
console.log(`CPU               ${cores.toFixed(2)} cores, ${((cores * 1e6) / count).toFixed(0)} µs a second for each player`);
console.log(`memory            ${(bytes / 2 ** 20).toFixed(0)} MiB, ${((bytes - idleBytes) / 1024 / count).toFixed(0)} KiB for each player`);
console.log(`each second, each sends ${each(tally.sent)} messages and gets ${each(tally.heard)}, in ${each(tally.frames)} frames and ${each(tally.bytes)} bytes`);
console.log(`echo of a CHAT    ${wait(0.5)} ms at the median, ${wait(0.99)} ms at the 99th percentile`);
console.log(`fights            ${tally.blows} blows, ${tally.kills} kills`);
const failed = closed > 0;
await server.stop();
process.exit(failed ? 1 : 0);
