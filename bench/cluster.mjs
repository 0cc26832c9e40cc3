#!/usr/bin/env node
// What a cluster costs, and what its failures cost players: three nodes of arena on one Redis.
// ROOMTICK names a release build of the program.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

import WebSocket from "ws";

import { startRedis } from "../tests/support/redis.mjs";
import { connect, loadGame } from "../tests/support/sdk.mjs";
import { binary, processesOf, root, signalAll, startServer } from "../tests/support/server.mjs";

const Arena = await loadGame(join(root, "games/arena/arena.schema"));
// Without a tick its rooms cost nothing while they wait, so what is spent is the joins'.
const folder = mkdtempSync(join(tmpdir(), "roomtick-bench-"));
process.on("exit", () => rmSync(folder, { recursive: true }));
writeFileSync(join(folder, "hall.schema"), "game hall\ntick none\nseats 1..16\noptions { table: int 0..999 }\n");
const Hall = await loadGame(join(folder, "hall.schema"));

const startNode = (redis) => startServer(["arena", folder, "--workers", 1, "--max-load", 1, ...(redis ? ["--redis", redis.url] : [])]);
const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);
const cpuUs = (pid) => sum(readdirSync(`/proc/${pid}/task`).map((task) => parseInt(readFileSync(`/proc/${pid}/task/${task}/schedstat`, "utf8")))) / 1000;
const row = (name, ...cells) => console.log(name.padEnd(44), ...cells.map((cell) => String(cell).padStart(9)));

function startBots({ url }, clients, transport) {
  const child = spawn(binary, ["bots", url, "--game", "arena", "--clients", clients, "--transport", transport, "--seconds", 3600, "--json"], { stdio: ["ignore", "pipe", "ignore"] });
  const line = once(child.stdout, "data");
  return async () => (child.kill("SIGINT"), JSON.parse(await line));
}

async function usage(redis, nodes) {
  const info = redis ? await redis.command("INFO", "all") : "";
  const read = (name) => Number(new RegExp(`^${name}[:=](?:calls=)?([\\d.]+)`, "m").exec(info)?.[1] ?? 0);
  return {
    seconds: performance.now() / 1000,
    scripts: read("cmdstat_evalsha") - read("cmdstat_zadd"),
    messages: read("cmdstat_publish") - read("cmdstat_hset") - read("cmdstat_hdel"),
    commands: read("total_commands_processed"),
    redisUs: (read("used_cpu_sys") + read("used_cpu_user")) * 1e6,
    bytesIn: read("total_net_input_bytes"),
    bytesOut: read("total_net_output_bytes"),
    supervisorUs: sum(nodes.map(({ pid }) => cpuUs(pid))),
    workerUs: sum(nodes.flatMap((node) => processesOf(node).slice(1).map(cpuUs))),
  };
}

async function spent(redis, nodes, work) {
  const before = await usage(redis, nodes);
  await work();
  const after = await usage(redis, nodes);
  return Object.fromEntries(Object.keys(after).map((name) => [name, after[name] - before[name]]));
}

/** Gives what each of 900 joins and leaves costs among that many rooms, and each second of a room of 16 bots. */
async function costs(rooms, isAlone) {
  const redis = isAlone ? undefined : await startRedis();
  const nodes = await Promise.all([1, 2, 3].slice(0, isAlone ? 1 : 3).map(() => startNode(redis)));
  const idle = await spent(redis, nodes, () => sleep(3000));
  const per = (count, used) => (name) => (used[name] - (idle[name] / idle.seconds) * used.seconds) / count(used);
  const sit = (i) => connect(nodes[i % nodes.length].origin, { WebSocket }).join(Hall, { options: { table: i % rooms } });
  const hosts = await Promise.all(Array.from({ length: rooms }, (_, i) => sit(i)));
  const joins = await spent(redis, nodes, () =>
    Promise.all(Array.from({ length: 9 }, async (_, lane) => {
      for (let i = lane; i < 900; i += 9) await (await sit(i + Math.floor(i / 9))).leave();
    })));
  await Promise.all(hosts.map((room) => room.leave()));
  const stop = startBots(nodes[0], rooms * 16, "udp");
  await sleep(4000);
  const steady = await spent(redis, nodes, () => sleep(5000));
  const images = redis && (await redis.command("EVAL", "local n = 0 for _, k in ipairs(redis.call('KEYS', '*:image:*')) do n = n + redis.call('STRLEN', k) end return n", 0));
  await stop();
  await Promise.all(nodes.map((node) => node.stop("SIGINT")));
  await redis?.stop();
  return {
    "room-second": per(({ seconds }) => seconds * rooms, steady),
    join: per(() => 900, joins),
    "idle node-second": (name) => idle[name] / idle.seconds / nodes.length,
    imageBytes: (images ?? 0) / rooms,
  };
}

/** 256 bots, and one watcher of the ticks on each room. */
async function failure(name, strike) {
  const redis = await startRedis();
  const nodes = await Promise.all([1, 2, 3].map(() => startNode(redis)));
  const watchers = [];
  for (let i = 0; i < 17; i++) {
    const room = await connect(nodes[i % 3].origin, { WebSocket }).join(Arena, { create: "always" });
    const watcher = { room, lost: 0, highest: 0 };
    watcher.timer = setInterval(() => {
      watcher.highest = Math.max(watcher.highest, room.tick);
      watcher.lost = Math.max(watcher.lost, watcher.highest - room.tick);
    }, 5);
    watchers.push(watcher);
  }
  const stops = ["udp", "ws"].map((transport) => startBots(nodes[0], 127, transport));
  await sleep(4000);
  await strike(nodes, redis);
  await sleep(6000);
  const [udp, ws] = await Promise.all(stops.map((stop) => stop()));
  const lostMs = Math.round((Math.max(...watchers.map(({ lost }) => lost)) * 1000) / 30);
  row(name, udp.longest_gap_ms, ws.longest_gap_ms, lostMs, udp.dropped + ws.dropped + udp.failed + ws.failed, udp.resumed + ws.resumed);
  for (const { room, timer } of watchers) await (clearInterval(timer), room.leave());
  await Promise.all(nodes.map((node) => node.stop("SIGINT")));
  await redis.stop();
}

const runs = [await costs(5), await costs(50), await costs(50, true)];
row("", "5 rooms", "50 rooms", "50, alone");
for (const what of ["room-second", "join", "idle node-second"])
  for (const name of ["scripts", "messages", "commands", "redisUs", "bytesIn", "bytesOut", "supervisorUs", "workerUs"])
    row(`${name} for each ${what}`, ...runs.map((run) => run[what](name).toFixed(1)));
row("bytes of each room's image", ...runs.map((run) => Math.round(run.imageBytes)));

row("", "udp_ms", "ws_ms", "undone_ms", "dropped", "resumed");
await failure("nothing", () => {});
await failure("each node replaced in turn", async (nodes, redis) => {
  for (let i = 0; i < 3; i++) {
    await nodes.shift().stop();
    nodes.push(await startNode(redis));
    await sleep(500);
  }
});
await failure("kill -9 of a node", ([node]) => ["SIGSTOP", "SIGKILL"].forEach((name) => signalAll(node, name)));
await failure("a node stopped for 20 s", async ([node]) => {
  signalAll(node, "SIGSTOP");
  await sleep(20000);
  signalAll(node, "SIGCONT");
});
await failure("Redis killed for 10 s", async (_, redis) => {
  await redis.kill();
  await sleep(10000);
  await redis.restart();
});
