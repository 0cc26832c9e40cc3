// Each flood beside a running match, with a player who joins meanwhile. It runs in a network
// namespace of its own, where all of 10.0.0.0/8 is this machine and stands for other networks.
import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

import WebSocket from "ws";

import { loadGame } from "../support/sdk.mjs";
import { binary, root } from "../support/server.mjs";
import { enter, serve, startBots, until } from "../survive/stage.mjs";
import { datagrams, idlers, LAST_WORDS, offerHalfOpenChannels, visitors, withFiles } from "./floods.mjs";
import { holdings } from "./processes.mjs";

if (!process.env.IN_OWN_NETWORK) {
  if (spawnSync("unshare", ["-rn", "ip", "link"]).status !== 0) {
    console.log("skipped: it needs `ip`, and leave to make a network namespace");
    process.exit(0);
  }
  const env = { ...process.env, ROOMTICK: binary, IN_OWN_NETWORK: "1" };
  const again = [process.execPath, ...process.execArgv, process.argv[1]];
  process.exit(spawnSync("unshare", ["-rn", ...again], { stdio: "inherit", env }).status ?? 1);
}
assert.doesNotMatch(execFileSync("ip", ["-o", "link", "show", "up"], { encoding: "utf8" }), /./, "not a new namespace");
execFileSync("ip", ["link", "set", "lo", "up"]);
execFileSync("ip", ["route", "add", "local", "10.0.0.0/8", "dev", "lo"]);

const SECONDS = 4;
const FILES = 4096;
const RATE = 1500; // of idle connections
const PLAYER = "10.9.9.9";
const ONE = "10.0.0.1";
const SOURCES = {
  loopback: ["127.0.0.1"],
  "one network": [ONE],
  "250 networks": Array.from({ length: 250 }, (_, index) => `10.1.0.${index + 1}`),
};
const Arena = await loadGame(join(root, "games/arena/arena.schema"));

/** A client that dials one of this machine's addresses also comes from it. */
const from = (server, address) => server.url.replace(/\/\/[^:]*/, `//${address}`);

function cpuMs(pid) {
  return Number(readFileSync(`/proc/${pid}/schedstat`, "utf8").split(" ")[0]) / 1e6;
}

async function ticks(server) {
  const text = await (await fetch(`${server.origin}/metrics`, { headers: { connection: "close" } })).text();
  const value = (name) => Number(text.split("\n").find((line) => line.startsWith(`roomtick_${name} `)).split(" ")[1]);
  return { skipped: value("skipped_ticks_total") };
}

/** `flood` gives what to print of it. The player comes when it has lasted `joinAfterS`. */
function beside(name, flood, joinAfterS = SECONDS * 0.75) {
  test(name, async (t) => {
    const flags = ["arena", "trails", "--workers", 1, "--host", "0.0.0.0", "--max-load", 1];
    const server = await serve(t, flags, withFiles(FILES));
    server.origin = `http://127.0.0.1:${server.port}`;
    const matches = ["udp", "ws"].map((transport) => startBots(t, from(server, PLAYER), "trails", 4, transport));
    await until(async () => (await server.admin("workers"))[0].connections === 8);
    const pids = [server.pid, (await server.admin("workers"))[0].pid];
    const [began, cpuBefore, before] = [Date.now(), pids.map(cpuMs), await ticks(server)];

    const [outcome, [held, udp, ws, page]] = await Promise.all([
      flood(t, server),
      sleep(1000 * joinAfterS).then(() =>
        Promise.all([
          holdings(server),
          ...["udp", "ws"].map((transport) => visitors(from(server, PLAYER), transport, "visit", 1, 1)),
          fetch(`http://${PLAYER}:${server.port}/api/rooms`),
        ]),
      ),
    ]);
    const lastedMs = Date.now() - began;
    const cpu = pids.map((pid, index) => Math.round((100 * (cpuMs(pid) - cpuBefore[index])) / lastedMs));
    const played = await Promise.all(matches.map((end) => end()));
    const skipped = (await ticks(server)).skipped - before.skipped;
    console.log(`${name}, for ${(lastedMs / 1000).toFixed(1)} s: ${JSON.stringify(outcome)}
  the match: longest gap ${Math.max(...played.map((bots) => bots.longest_gap_ms))} ms, ${skipped} ticks skipped
  a player joined in ${udp.joined?.ms} ms over UDP, ${ws.joined?.ms} ms over WebSocket
  supervisor and worker: ${cpu.join("% and ")}% of a core, ${pids.map((pid) => held.get(pid).files).join(" and ")} files, \
${pids.map((pid) => held.get(pid).kib >> 10).join(" and ")} MiB`);
    assert.deepEqual([Object.keys(udp), Object.keys(ws), page.status], [["joined"], ["joined"], 200]);
    for (const { dropped, resumed, desyncs } of played) assert.deepEqual([dropped, resumed, desyncs], [0, 0, 0]);
    assert.equal(skipped, 0, "ticks were skipped; was the machine otherwise idle?");
    for (const pid of pids) assert.ok(held.get(pid).files < FILES - 16, "it is out of files");
    assert.ok(server.log().length < 2000, server.log().slice(0, 4000));
  });
}

beside("no flood", () => sleep(1000 * SECONDS, {}));

for (const [kind, rate, where] of [
  ["junk", 30000, "one network"],
  ["knock", 30000, "250 networks"],
  ...Object.keys(SOURCES).map((where) => ["hello", 3000, where]),
])
  beside(`${kind}, ${rate} a second from ${where}`, (t, { port }) => datagrams(port, kind, rate, SECONDS, ...SOURCES[where]));

for (const [kind, words] of Object.entries(LAST_WORDS))
  for (const where of ["loopback", "250 networks"])
    beside(`${kind}, ${RATE} a second from ${where}`, async (t, { port }) => {
      // Linux is slow to bind thousands of sockets to one address.
      const flood = idlers(t, port, words, where === "loopback" ? [] : SOURCES[where]);
      await flood.open(RATE * SECONDS, RATE);
      return { opened: RATE * SECONDS, ended: flood.ended };
    });

beside("WebRTC, 150 channels left half open", async (t, server) => {
  const seen = offerHalfOpenChannels(t, server.port);
  for (let count = 0; count < 150; count++) await Promise.all([enter(t, server, Arena), sleep(20)]);
  await until(() => seen.paths >= 150);
  const [, worker] = holdings(server).keys();
  await until(() => holdings(server).get(worker).files < 200);
  return seen;
});

/** Some get in, and the others are told this. */
function pastLimit(name, words, reason, detail) {
  const [, , count, perSecond] = words;
  beside(
    `${name}: ${count} at ${perSecond} a second`,
    async (t, server) => {
      const outcomes = await visitors(from(server, ONE), ...words);
      assert.match(outcomes[reason]?.detail ?? JSON.stringify(outcomes), detail);
      assert.equal(Object.keys(outcomes).length, 2, JSON.stringify(outcomes));
      return outcomes;
    },
    (0.95 * count) / perSecond,
  );
}

pastLimit("a network's connections", ["ws", "stay", 1600, 400], "full", /from this network/);
pastLimit("a network's new guests", ["ws", "visit", 6000, 600], "too_frequent", /guests/);
pastLimit("a network's new rooms", ["udp", "create", 2500, 500], "too_frequent", /rooms/);
pastLimit("a network's wrong codes", ["udp", "guess", 3500, 700], "too_frequent", /wrong/);

beside("requests and units past their sizes, 100 of each", async (t, { port }) => {
  const ask = (options) =>
    new Promise((done) =>
      request({ host: ONE, port, agent: false, ...options }, (answer) => done(answer.resume().statusCode))
        .on("error", ({ code }) => done(code))
        .end(),
    );
  const tries = {
    head: () => ask({ headers: { cookie: "x".repeat(17000) } }),
    body: () => ask({ method: "POST", path: "/api/wallet/sign-in", headers: { "content-length": 65537 } }),
    unit: () =>
      new Promise((done) => {
        const socket = new WebSocket(`ws://${ONE}:${port}/connect`).on("open", () => socket.send(Buffer.alloc(20000, 0x7f)));
        socket.once("message", (bytes) => done(String(bytes).replace(/[^a-z ]/g, "")));
      }),
  };
  const outcomes = {};
  for (let count = 0; count < 100; count++, await sleep(30))
    for (const [name, attempt] of Object.entries(tries)) {
      const began = Date.now();
      const told = await attempt();
      outcomes[name] = { told, ms: Math.max(outcomes[name]?.ms ?? 0, Date.now() - began) };
    }
  assert.equal(outcomes.body.told, 413);
  assert.match(outcomes.unit.told, /broke the protocol/);
  return outcomes;
});
