/** Everything that reads or writes the database, as its rows grow. */
import { existsSync } from "node:fs";
import { cp, mkdtemp, rename } from "node:fs/promises";
import { join } from "node:path";
import { startRedis } from "../../tests/support/redis.mjs";
import type { Run } from "../harness/system.ts";
import { dataOf, Node, writeGame } from "./node.ts";
import {
  type Costs,
  outputOf,
  runProgram,
  scaled,
  timeCalls,
  timeCommand,
  timeOnce,
} from "./suite.ts";

/** Filling a database takes longer than measuring on it, so the build folder keeps it. */
async function stockData(run: Run, rows: number): Promise<void> {
  const kept = join(run.binaries, `bench/stock-${rows}`);
  if (!existsSync(kept)) {
    console.error(`Filling ${kept}, once`);
    const draft = await mkdtemp(`${kept}-`);
    await runProgram(run, "bench/stock", ["fill", draft, rows]);
    await rename(draft, kept);
  }
  await cp(kept, dataOf(run), { recursive: true });
}

async function openFeed(node: Node, cursor: number): Promise<void> {
  const { body } = await fetch(`${node.url}/api/ledger/feed?cursor=${cursor}`);
  const reader = body?.getReader();
  if ((await reader?.read())?.done !== false) throw new Error("the feed gave no record");
  await reader?.cancel();
}

async function serveBoard(run: Run, ...flags: string[]): Promise<Node> {
  return Node.serve(run, await writeGame(run, "seats 1..1\nleaderboard points latest\n"), ...flags);
}

async function measureRoutes(node: Node, rows: number): Promise<Costs> {
  const board = "/api/leaderboards/bench/points?count=100";
  const deep = await node.json<{ next: string; rows: { player: string }[] }>(
    `${board}&rank=${rows - 300}`,
  );
  const events = `/api/ledger/events?limit=100`;
  const player = (await node.json<{ events: { event: { player: string } }[] }>(events)).events[0]
    ?.event.player;
  return {
    Start: node.start,
    "A board's first 100": await node.timeGet(board),
    "100 from a rank near its end": await node.timeGet(`${board}&rank=${rows - 300}`),
    "100 `after` those": await node.timeGet(`${board}&after=${deep.next}`),
    "100 `around` a player": await node.timeGet(`${board}&around=${deep.rows[0]?.player}`),
    "100 records of the ledger": await node.timeGet(`${events}&cursor=${rows / 40}`),
    "One player's records": await node.timeGet(`${events}&player=${player}`),
    "A live feed's first record": await timeCalls(node.pid, () => openFeed(node, rows / 40)),
  };
}

async function measureServer(run: Run, rows: number): Promise<Costs> {
  const node = await serveBoard(run);
  const costs = await measureRoutes(node, rows);
  costs["`roomtick ledger export`"] = await timeCommand(run, "ledger", "export", node.url);
  const exported = join(run.scratch, "ledger.jsonl");
  await rename(outputOf(run), exported);
  costs["The server after these"] = node.memory();
  costs.Stop = await node.stop();
  costs["`roomtick ledger verify`"] = await timeCommand(run, "ledger", "verify", exported);
  return costs;
}

/** The CPU times leave out Redis's own. */
async function measureOnRedis(run: Run, rows: number): Promise<Costs> {
  const redis = await startRedis();
  try {
    const copy = await timeOnce(run, "copy", "--data", dataOf(run), "--redis", redis.url);
    const node = await serveBoard(run, "--redis", redis.url);
    const routes = Object.entries(await measureRoutes(node, rows));
    await node.stop();
    return {
      "`roomtick copy`": copy,
      ...Object.fromEntries(routes.map(([name, cost]) => [`On Redis: ${name}`, cost])),
    };
  } finally {
    await redis.stop();
  }
}

export const stored = scaled("scores", [10000, 1000000], async (run, rows) => {
  await stockData(run, rows);
  return {
    ...(await measureServer(run, rows)),
    ...(await measureOnRedis(run, rows)),
    "`roomtick prune`": await timeOnce(run, "prune", "--days", 1, "--data", dataOf(run)),
  };
});

export const requests = scaled("scores", [10000, 1000000], async (run, rows) => {
  await stockData(run, rows);
  return JSON.parse(await runProgram(run, "bench/stock", ["ask", dataOf(run), rows])) as Costs;
});
