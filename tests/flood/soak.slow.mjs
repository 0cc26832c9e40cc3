// Clients come and go on each transport, rooms move and code is reloaded, while the memory and the
// open files of each process are watched: on a server alone, and beside it on a node with Redis.
// SOAK_MINUTES says for how long.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

import WebSocket from "ws";

import { binary } from "../support/server.mjs";
import { holdings } from "./processes.mjs";

const { redisFor } = await import("../cluster/cluster.mjs");
const { library, scratch, serve } = await import("../survive/stage.mjs");
const { enterTeller } = await import("../survive/teller.mjs");

const MINUTES = Number(process.env.SOAK_MINUTES ?? 20);
const GAMES = ["arena", "trails", "orbit", "fog", "squadron", "quest"];
const RELOADED = ["arena", "trails", "orbit"];
const PAGES = ["/", "/api/rooms", "/metrics", "/api/leaderboards/teller/Highest", "/api/ledger/events", "/nowhere"];
const VISIT_S = 3;
const webrtcClients = join(dirname(binary), "bench/arena_webrtc_load");

/** Each of these does one thing, and gives what to count. */
function activities(t, server, arraysPort) {
  const folder = scratch(t);
  const bots = (transport) =>
    async function (turn) {
      const words = ["--game", GAMES[turn % GAMES.length], "--transport", transport, "--seed", turn];
      const child = spawn(binary, ["bots", server.url, ...words, "--clients", 6, "--seconds", VISIT_S, "--json"]);
      let out = "";
      let complaints = "";
      child.stdout.on("data", (text) => (out += text));
      child.stderr.on("data", (text) => (complaints += text));
      const vanishes = turn % 5 === 4;
      if (vanishes) setTimeout(() => child.kill("SIGKILL"), 500 * VISIT_S);
      await once(child, "close");
      if (vanishes) return { vanished: 6 };
      const { joined, failed, dropped, desyncs } = JSON.parse(out);
      if (failed || dropped || desyncs) console.log(`${words.join(" ")}: ${complaints}`);
      return { [transport]: joined, failed, dropped, desyncs };
    };
  return [
    bots("udp"),
    bots("ws"),
    async function webrtc() {
      if (!existsSync(webrtcClients)) return sleep(1000, {});
      const child = spawn(webrtcClients, [server.url, "tcp", 4], { stdio: ["pipe", "pipe", "ignore"] });
      const ended = once(child, "close");
      let count = 0;
      child.stdout.once("data", () => (count = 4));
      await sleep(2000 * VISIT_S);
      child.kill("SIGKILL");
      await ended;
      return { webrtc: count };
    },
    async function arrays() {
      const socket = new WebSocket(`ws://127.0.0.1:${arraysPort}/`).on("error", () => {});
      let heard = 0;
      socket.on("message", () => heard++ || socket.send('[0,"Ada",21,60]'));
      await sleep(1000);
      socket.terminate();
      return { arrays: Number(heard > 1) };
    },
    async function store(turn) {
      const room = await enterTeller({ after() {} }, server, { create: turn % 2 ? "always" : undefined });
      const asks = [room.ask("Count", { amount: 1 }), room.ask("Score", { score: turn, board: "Highest" })];
      const writes = (await Promise.all(asks)).filter(({ error }) => !error).length;
      await sleep(1000);
      await room.leave();
      return { writes: writes + room.state.answers };
    },
    async function pages() {
      // On a busy machine, a connection that was kept may time out just as it is used again.
      const alone = { headers: { connection: "close" } };
      for (const page of PAGES) await (await fetch(server.origin + page, alone)).arrayBuffer();
      await (await fetch(`${server.origin}/api/ledger/feed`, alone)).body.cancel();
      return sleep(500, { requests: PAGES.length + 1 });
    },
    async function move(turn) {
      await sleep(2000);
      const rooms = await server.admin("rooms");
      if (rooms.length === 0) return {};
      const { id } = rooms[turn % rooms.length];
      if (turn % 4 === 0) await server.tryAdmin("record", id);
      return { moves: Number((await server.tryAdmin("move", id)).status === 0) };
    },
    async function reload(turn) {
      await sleep(5000);
      const game = RELOADED[turn % RELOADED.length];
      const file = join(folder, `${game}.so`);
      // Bytes after a library's end make it other code.
      writeFileSync(file, readFileSync(join(dirname(binary), `games/${game}/${game}.so`)));
      writeFileSync(file, `build ${turn}`, { flag: "a" });
      return { reloads: Number((await server.tryAdmin("reload", file)).status === 0) };
    },
  ];
}

const median = (numbers) => numbers.sort((a, b) => a - b)[numbers.length >> 1];

async function soak(t, flags) {
  const games = [...GAMES, library("teller")];
  const settings = ["--set", "teller.scores_per_s=20", "--json-arrays", "quest:0", "--replay-quota", 8, "--max-load", 1];
  const server = await serve(t, [...games, ...settings, ...flags]);
  const arraysPort = (await server.logged(/json-arrays on port (\d+)/))[1];
  const names = new Map([[server.pid, "supervisor"]]);
  for (const [index, { pid }] of (await server.admin("workers")).entries()) names.set(pid, `worker ${index + 1}`);
  for (const pid of holdings(server).keys()) if (!names.has(pid)) names.set(pid, "gateway");

  const end = Date.now() + MINUTES * 60000;
  const counts = {};
  const samples = [];
  const noteError = (error) => (console.log(t.name, error.message, error.cause ?? ""), sleep(1000, { errors: 1 }));
  const sample = () => sleep(2000, samples.push(holdings(server)) && {});
  await Promise.all(
    [sample, ...activities(t, server, arraysPort)].map(async (act) => {
      for (let turn = 0; Date.now() < end; turn++)
        for (const [name, count] of Object.entries(await act(turn).catch(noteError))) counts[name] = (counts[name] ?? 0) + count;
    }),
  );

  console.log(`${t.name}, ${MINUTES} minutes: ${JSON.stringify(counts)}`);
  const faults = [];
  for (const [pid, name] of names) {
    assert.ok(samples.at(-1).has(pid), `the ${name} has died:\n${server.log().slice(-4000)}`);
    // Caches fill in the first two fifths.
    for (const [what, slack] of Object.entries({ kib: 2048, files: 12, libraries: 3 })) {
      const fifths = [0, 1, 2, 3, 4].map((fifth) =>
        median(samples.slice((samples.length * fifth) / 5, (samples.length * (fifth + 1)) / 5).map((all) => all.get(pid)[what])),
      );
      console.log(`  ${name.padEnd(10)} ${what.padEnd(9)} ${fifths.map((value) => String(value).padStart(7)).join("")}`);
      if (fifths[4] > fifths[2] + slack) faults.push(`${what} of the ${name}`);
    }
  }
  assert.deepEqual(faults, [], "these have grown");
  assert.deepEqual([counts.errors ?? 0, counts.failed, counts.desyncs], [0, 0, 0], server.log().slice(-4000));
  for (const name of ["udp", "ws", "arrays", "writes", "moves", "reloads"]) assert.ok(counts[name] > 0, name);
}

describe("memory and open files stay flat", { concurrency: 2 }, () => {
  test("alone", (t) => soak(t, []));
  test("on Redis", async (t) => soak(t, ["--redis", (await redisFor(t)).url]));
});
