/** A server's routes and verbs, its start and its stop, as its rooms, state and files grow. */
import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { median } from "../harness/rounds.ts";
import type { Run } from "../harness/system.ts";
import { dataOf, Node, writeGame } from "./node.ts";
import { type Cost, type Costs, scaled, type Suite, timeCalls, timeCommand } from "./suite.ts";

const TABLE = `tick none
seats 1..1
options { stake: int 1..100 = 5; mode: text max 16 }
state { round: int 0..99 listed; pot: float 0..1000 step 1/16 listed }
`;

export const rooms = scaled("rooms", [50, 5000], async (run, count) => {
  const game = await writeGame(run, TABLE);
  const node = await Node.serve(run, game);
  const { bots, room } = await node.addBots("bench", count);
  const costs: Costs = {
    "`/healthz`": await node.timeGet("/healthz"),
    "`/readyz`": await node.timeGet("/readyz"),
    "`/`": await node.timeGet("/"),
    "`/metrics`": await node.timeGet("/metrics"),
    "`/api/rooms`": await node.timeGet("/api/rooms"),
    "`/api/rooms/ID`": await node.timeGet(`/api/rooms/${room}`),
    "`/api/rooms/ID/state`": await node.timeGet(`/api/rooms/${room}/state`),
    "Verb `rooms`, the fullest 50": await node.timeVerb("rooms", { sort: "-players", count: 50 }),
    "Verb `rooms`, a search": await node.timeVerb("rooms", { find: "zzzzzzzzzz" }),
    "Verb `connections`": await node.timeVerb("connections"),
    "Verb `games`": await node.timeVerb("games"),
    "Verb `stats`": await node.timeVerb("stats"),
    "Verb `players`": await node.timeVerb("players", { words: [room] }),
    "Verb `ban`": await node.timeVerb("ban", { words: ["user:nobody"] }),
    "`roomtick admin rooms`": await timeCommand(run, "admin", "rooms", "--data", dataOf(run)),
    "Stop, saving the rooms": await node.stop(),
  };
  bots.signal("SIGKILL");
  const again = await Node.serve(run, game);
  if ((await again.rows("rooms")).length !== count) throw new Error("rooms were not resumed");
  return { ...costs, "Start, resuming them": again.start };
});

async function measureState(run: Run, game: string, library: string): Promise<Costs> {
  const node = await Node.serve(run, library);
  const { room } = await node.addBots(game, 1);
  return {
    "`/api/rooms/ID/state`": await node.timeGet(`/api/rooms/${room}/state`),
    "`roomtick admin state`": await timeCommand(run, "admin", "state", room, "--data", dataOf(run)),
    "Verb `schema`": await node.timeVerb("schema", { words: [room] }),
  };
}

export const state: Suite = {
  small: { label: "49 entities", measure: (run) => measureState(run, "arena", "arena") },
  large: {
    label: "9,500 entities",
    measure: (run) => measureState(run, "crowd", join(run.binaries, "bench/crowd.so")),
  },
};

export const documents = scaled("players of Fog", [5, 250], async (run, count) => {
  const node = await Node.serve(run, "fog");
  const path = `/api/rooms/${(await node.addBots("fog", count)).room}/documents`;
  for (let tries = 0; tries < 60; tries++) {
    const [name] = Object.keys(await node.json<object>(path));
    if (name)
      return {
        "`/api/rooms/ID/documents`": await node.timeGet(path),
        "One of them": await node.timeGet(`${path}/${name}`),
      };
    await sleep(1000);
  }
  throw new Error("the match did not begin in a minute");
});

export const bans = scaled("bans", [100, 10000], async (run, count) => {
  const game = await writeGame(run, TABLE);
  const node = await Node.serve(run, game);
  for (let banned = 0; banned < count; banned++)
    await node.rows("ban", { words: [`user:${banned}`], reason: "cheating" });
  const list = await node.timeVerb("bans");
  await node.stop();
  return { "Verb `bans`": list, Start: (await Node.serve(run, game)).start };
});

export const files = scaled("KB", [10, 10000], async (run, kilobytes) => {
  const game = await writeGame(run, TABLE);
  await writeFile(join(game, "web/map.bin"), Buffer.alloc(kilobytes * 1000, "map"));
  const node = await Node.serve(run, game);
  return {
    "A game's file": await node.timeGet("/games/bench/map.bin"),
    "The same, unchanged": await node.timeGetAgain("/games/bench/map.bin"),
  };
});

export const visitors = scaled("open connections", [40, 4000], async (run, count) => {
  const node = await Node.serve(run, await writeGame(run, TABLE));
  await node.openConnections(count);
  return { "`/healthz`": await node.timeGet("/healthz"), "The server": node.memory() };
});

async function timeHealthDuring(node: Node, verb: string): Promise<Cost> {
  const waits = [];
  for (let round = 0; round < 9; round++) {
    const running = node.rows(verb, { count: 50 });
    await sleep(1);
    const began = performance.now();
    await node.call("/healthz");
    waits.push(performance.now() - began);
    await running;
  }
  return { wallMs: median(waits) };
}

export const archive = scaled("replays", [200, 20000], async (run, count) => {
  const folder = join(dataOf(run), "replays");
  await mkdir(folder, { recursive: true, mode: 0o700 });
  for (let room = 1; room <= count; room++)
    await writeFile(join(folder, `bench-${room}.replay`), "");
  const node = await Node.serve(run, await writeGame(run, TABLE));
  return {
    Start: node.start,
    "Verb `replays`, the newest 50": await node.timeVerb("replays", { count: 50 }),
    "`/healthz` during that verb": await timeHealthDuring(node, "replays"),
    "`/admin/api/replays/FILE`": await node.timeGet("/admin/api/replays/bench-1.replay"),
    Stop: await node.stop(),
  };
});

/** As much of `roomtick/wallet` as a sign-in needs. */
interface WalletModule {
  Wallet: { create(): { wallet: unknown } };
  signIn(url: string, wallet: unknown): Promise<unknown>;
}

async function measureBundled(run: Run, games: string[]): Promise<Costs> {
  const node = await Node.serve(run, ...games);
  const wallets = (await import(join(run.binaries, "web/wallet.js"))) as WalletModule;
  const { wallet } = wallets.Wallet.create();
  return {
    "Start, with no data": node.start,
    "`/sdk/index.js`": await node.timeGet("/sdk/index.js"),
    "`/sdk/wallet.js`": await node.timeGet("/sdk/wallet.js"),
    "The same, unchanged": await node.timeGetAgain("/sdk/wallet.js"),
    "`/sdk/games/GAME.js`": await node.timeGet("/sdk/games/trails.js"),
    "`/admin/`": await node.timeGet("/admin/"),
    "A wallet's challenge and sign-in": await timeCalls(node.pid, () =>
      wallets.signIn(node.url, wallet),
    ),
    Stop: await node.stop(),
  };
}

export const games: Suite = {
  small: { label: "Trails", measure: (run) => measureBundled(run, ["trails"]) },
  large: { label: "every bundled game", measure: (run) => measureBundled(run, []) },
};
