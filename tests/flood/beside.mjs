// Runs something beside a match, with a player who joins meanwhile. Importing this moves the program
// to a network namespace of its own, where all of 10.0.0.0/8 is this machine and stands for other networks.
import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

import { binary } from "../support/server.mjs";
import { seated, serve, startBots } from "../survive/stage.mjs";
import { visitors, withFiles } from "./floods.mjs";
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

const FILES = 4096;
const PLAYER = "10.9.9.9";
export const ONE = "10.0.0.1";

/** A client that dials one of this machine's addresses also comes from it. */
export const from = (server, address) => server.url.replace(/\/\/[^:]*/, `//${address}`);

function cpuMs(pid) {
  return Number(readFileSync(`/proc/${pid}/schedstat`, "utf8").split(" ")[0]) / 1e6;
}

async function ticks(server) {
  const text = await (await fetch(`${server.origin}/metrics`, { headers: { connection: "close" } })).text();
  const value = (name) => Number(text.split("\n").find((line) => line.startsWith(`roomtick_${name} `)).split(" ")[1]);
  return { skipped: value("skipped_ticks_total") };
}

/** `flood` gives what to print of it. The player comes when it has lasted `joinAfterS`, or else when
 * it calls its third argument. */
export function beside(name, flood, { joinAfterS, more = [] } = {}) {
  test(name, { timeout: 150000 }, async (t) => {
    const flags = ["arena", "trails", ...more, "--workers", 1, "--host", "0.0.0.0", "--max-load", 1];
    const server = await serve(t, flags, withFiles(FILES));
    server.origin = `http://127.0.0.1:${server.port}`;
    const matches = ["udp", "ws"].map((transport) => startBots(t, from(server, PLAYER), "trails", 4, transport));
    await seated(server, 8);
    const pids = [server.pid, (await server.admin("workers"))[0].pid];
    const [began, cpuBefore, before] = [Date.now(), pids.map(cpuMs), await ticks(server)];

    let visit;
    const letPlayerJoin = () =>
      (visit = Promise.all([
        holdings(server),
        ...["udp", "ws"].map((transport) => visitors(from(server, PLAYER), transport, "visit", 1, 1)),
        fetch(`http://${PLAYER}:${server.port}/api/rooms?game=trails`),
      ]));
    const [outcome] = await Promise.all([flood(t, server, letPlayerJoin), joinAfterS && sleep(1000 * joinAfterS).then(letPlayerJoin)]);
    const [held, udp, ws, page] = await visit;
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
