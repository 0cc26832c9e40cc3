// Many clients, while workers die and rooms move.
import assert from "node:assert/strict";
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { readdirSync, readlinkSync, statSync } from "node:fs";
import { test } from "node:test";

import { processesOf } from "../support/server.mjs";
import { enterRelay, library, seated, serve, startBots, startCounters, until } from "./stage.mjs";

const filesOf = (pid) => readdirSync(`/proc/${pid}/fd`).map((file) => `/proc/${pid}/fd/${file}`);

test("256 bots and 32 counting clients lose nothing to 20 kills, a drain and two reloads", async (t) => {
  const server = await serve(t, [library("relay")]);
  const crowds = ["udp", "ws"].map((transport) => startBots(t, server.url, "relay", 128, transport));
  const counters = await startCounters(t, server.url, 32);
  await seated(server, 288);
  for (let kills = 0; kills < 20; kills++) {
    await server.kill(1 + (kills % 2));
    // Every fifth kill is followed by another at once, while clients are still on their way back.
    if (kills % 5 !== 3) await counters.exchange();
  }
  for (const words of [["drain", 1], ["reload", library("relay_second")], ["reload", library("relay_wider")]]) {
    assert.ok((await server.admin(...words)).length > 0);
    await counters.exchange();
  }
  for (const client of await counters.exchange()) assert.ok(client.resumes >= 7 && client.echoed >= 20);
  for (const summary of await Promise.all(crowds.map((finish) => finish()))) {
    const clean = { status: 0, joined: 128, dropped: 0, desyncs: 0, messages_lost: 0, messages_repeated: 0 };
    assert.deepEqual(summary, { ...summary, ...clean });
    assert.ok(summary.resumed >= 128 && summary.messages_sent > 0 && summary.hashes_checked >= 128);
    assert.ok(summary.messages_received > summary.messages_sent);
  }
  assert.match(await (await fetch(`${server.origin}/metrics`)).text(), /^roomtick_worker_deaths_total 20$/m);
});

test("forty clients who come at once fill ten rooms of four, on every worker", async (t) => {
  const server = await serve(t, [library("trap"), "--workers", 4]);
  for (const transport of ["udp", "ws"]) startBots(t, server.url, "trap", 20, transport);
  await seated(server, 40);
  const rooms = await server.admin("rooms");
  assert.deepEqual(rooms.map((room) => room.players), Array(10).fill(4));
  assert.equal(new Set(rooms.map((room) => room.worker)).size, 4);
});

test("dead workers leave no files open and no processes behind", async (t) => {
  const server = await serve(t, [library("relay"), "--workers", 1]);
  const counters = await startCounters(t, server.url, 2);
  async function usage() {
    const [{ pid }] = await server.admin("workers");
    return [filesOf(server.pid).length, filesOf(pid).length, processesOf(server).length - 1];
  }
  const before = await usage();
  for (let kills = 0; kills < 25; kills++) await server.kill(1);
  await counters.exchange();
  await until(async () => (await usage()).every((count, index) => count <= before[index]));
});

test("the vault keeps little of all that goes through it, though one room is silent", async (t) => {
  const server = await serve(t, [library("relay_world"), "--workers", 1]);
  const silent = await enterRelay(t, server);
  const counters = await startCounters(t, server.url, 15);
  await startCounters(t, server.url, 400, "udp");
  const [{ pid }] = await server.admin("workers");
  const vault = filesOf(pid).find((file) => readlinkSync(file).includes("roomtick-vault"));
  let mostBytes = 0;
  await until(() => {
    const { size, blocks } = statSync(vault);
    mostBytes = Math.max(mostBytes, blocks * 512);
    return size > 2 << 20;
  });
  assert.ok(mostBytes < 1 << 20, `${mostBytes} bytes`);
  await server.kill(1);
  await Promise.all([silent.exchange(), counters.exchange()]);
});

test("in a room without a tick, a UDP client is told of a crash without asking", async (t) => {
  const RESET = 6;
  const server = await serve(t, [library("relay_world"), "--workers", 1]);
  const relay = createSocket("udp4").bind(0, "127.0.0.1");
  await once(relay, "listening");
  t.after(() => relay.close());
  let client;
  let isMuted = false;
  relay.on("message", (bytes, from) => {
    const isDown = from.port === server.port;
    if (isDown && bytes[0] === RESET) isMuted = false;
    if (!isDown) client = from;
    if (isDown || !isMuted) relay.send(bytes, isDown ? client.port : server.port, "127.0.0.1");
  });
  const counters = await startCounters(t, `http://127.0.0.1:${relay.address().port}`, 1, "udp");
  isMuted = true;
  await server.admin("workers");
  await server.kill(1);
  await until(() => !isMuted);
  assert.equal((await counters.exchange())[0].resumes, 1);
});

test("a limit on files' size costs workers, and no room", async (t) => {
  const server = await serve(t, [library("relay"), "--workers", 1], ["prlimit", "--fsize=250000"]);
  const counters = await startCounters(t, server.url, 160);
  await server.logged(/(ulimit -f[^]*){2}/);
  await counters.exchange();
  assert.doesNotMatch(server.log(), /crashed|closed/);
});
