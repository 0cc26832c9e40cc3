// Rooms that outlast their server, and the files that they do it in.
import assert from "node:assert/strict";
import { existsSync, mkdirSync, readdirSync, readFileSync, realpathSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { enter, enterRelay, library, Relay, roomtick, run, scratch, seated, serve, startBots, startCounters, until } from "./stage.mjs";

const again = (t, { data, port }, ...args) => serve(t, [...args, "--data", data, "--port", port]);

/** Clients on both transports and of the SDK, in two rooms. */
async function startMatches(t, game, data = scratch(t)) {
  const server = await serve(t, [library(game), "--data", data]);
  const room = await enterRelay(t, server);
  const counters = await startCounters(t, server.url, 18);
  return { server, room, counters, exchange: () => Promise.all([room.exchange(), counters.exchange()]) };
}

test("SIGTERM and a new start resume the rooms, also on other workers and new code", async (t) => {
  let { server, room, exchange } = await startMatches(t, "relay");
  for (const [game, workers, edition] of [["relay", 2, 1], ["relay", 1, 1], ["relay_second", 3, 2], ["relay_wider", 2, 3]]) {
    assert.equal(await server.stop(), 0);
    assert.match(server.log(), /saved 2 rooms/);
    room.post();
    server = await again(t, server, library(game), "--workers", workers);
    await exchange();
    await until(() => room.state.edition === edition);
  }
  await until(() => readdirSync(join(server.data, "rooms")).length === 0);
});

test("when the supervisor is killed, its workers save the rooms for a start that follows at once", async (t) => {
  const { server, exchange } = await startMatches(t, "relay");
  process.kill(server.pid, "SIGKILL");
  await again(t, server, library("relay"));
  await exchange();
});

test("a terminal that closes loses no room", async (t) => {
  const { server, exchange } = await startMatches(t, "relay");
  for (const { pid } of [...(await server.admin("workers")), server]) process.kill(pid, "SIGHUP");
  await server.ended;
  await again(t, server, library("relay"));
  await exchange();
});

test("SIGINT closes the matches, and keeps nothing", async (t) => {
  const { server, room, counters } = await startMatches(t, "relay");
  assert.equal(await server.stop("SIGINT"), 0);
  assert.equal((await room.closed).reason, "shutdown");
  for (const client of (await counters.settle()).clients) assert.equal(client.closed, "shutdown");
  assert.deepEqual(await (await again(t, server, library("relay"))).admin("rooms"), []);
});

test("a data folder has one server", async (t) => {
  const server = await serve(t, [library("relay")]);
  const { status, stderr } = await roomtick("serve", library("relay"), "--port", 0, "--data", server.data);
  assert.deepEqual([status, /another server is using it/.test(stderr)], [1, true]);
  assert.equal((await server.admin("workers")).length, 2);
});

test("a lasting world outlasts its players and SIGINT, and the first visitor finds it however slowly it loads", async (t) => {
  const server = await serve(t, [library("relay_world"), "--data", scratch(t)]);
  const room = await enterRelay(t, server);
  await room.leave();
  await seated(server, 0);
  await server.kill((await server.room(room.id)).worker);
  await server.stop("SIGINT");
  const next = await serve(t, [library("relay_world"), "--data", server.data], ["env", "RELAY_LOADS_SLOWLY=1"]);
  const visitor = await enter(t, next, Relay);
  assert.deepEqual([visitor.id, visitor.state.total], [room.id, 1]);
});

test("when the whole node is killed, a world goes back to its last save, and its clients are told", async (t) => {
  const server = await serve(t, [library("relay_world"), "--data", scratch(t)]);
  const room = await enterRelay(t, server);
  const finishBots = startBots(t, server.url, "relay", 8, "udp");
  await seated(server, 9);
  const file = join(server.data, `rooms/${room.id}.world`);
  const saved = await until(() => {
    const bytes = existsSync(file) && readFileSync(file);
    return bytes && bytes.toString("latin1").match(/bot \d/g)?.length === 8 && bytes;
  });
  for (let i = 0; i < 40; i++) room.post();
  await room.exchange();
  const { total } = room.state;
  await until(() => room.state.total >= total + 2);
  const workers = await server.admin("workers");
  for (const signal of ["SIGSTOP", "SIGKILL"]) for (const { pid } of [...workers, server]) process.kill(pid, signal);
  await server.ended;
  // As if no later save had been due yet.
  writeFileSync(file, saved);

  const next = await again(t, server, library("relay_world"));
  await new Promise((told) => room.onRollback(told));
  assert.ok(room.state.total >= 1 && room.state.total < total);
  await until(async () => (await next.admin("workers")).some(({ connections }) => connections === 9));
  const summary = await finishBots();
  assert.deepEqual([summary.rollbacks, summary.dropped, summary.messages_repeated], [8, 0, 0]);
  assert.ok(summary.messages_lost > 0 && summary.status === 1);
});

test("saved rooms that are damaged, cut, newer or another game's are named and left as they are", async (t) => {
  const first = await serve(t, [library("relay"), "--data", scratch(t)]);
  const room = await enterRelay(t, first);
  await room.exchange();
  await first.stop();
  const folder = join(first.data, "rooms");
  const whole = readFileSync(join(folder, `${room.id}.room`));
  const changed = (at, value) => Buffer.from(whole).fill(value, at, at + 1);
  const files = [
    ["1.room", changed(whole.length - 30, whole.at(-30) ^ 1), "it is damaged"],
    ["2.world", whole.subarray(0, -1), "it is damaged"],
    ["3.room", Buffer.alloc(0), "it is not a saved room"],
    ["4.room", changed("roomtick room\n".length, 2), "it is from a newer Roomtick"],
    ["5.room", whole, `it holds room ${room.id}`],
    ["copy.room", whole, `it holds room ${room.id}`],
  ];
  for (const [name, bytes] of files) writeFileSync(join(folder, name), bytes);
  for (const [game, why] of [
    ["trap", "does not run its game, relay"],
    ["relay_narrower", "total"],
    ["relay_uncarriable", "cannot be saved or loaded"],
  ]) {
    const server = await serve(t, [library(game), "--data", first.data]);
    const expected = [...files, [`${room.id}.room`, whole, why]];
    for (const [name, , reason] of expected) await server.logged(new RegExp(`${name.replace(/^(\d{6,}).*/, "$1")}.*${reason}`));
    assert.deepEqual(await server.admin("rooms"), []);
    await server.stop();
    for (const [name, bytes] of expected) assert.deepEqual(readFileSync(join(folder, name)), bytes);
  }
  await again(t, first, library("relay"));
  await room.exchange();
});

test("a data folder may have spaces and a very long path, and a longer one is refused", async (t) => {
  const data = join(realpathSync(scratch(t)), `${"a folder's 100% long name? ".repeat(7)}/`.repeat(3)).slice(0, 480);
  const { server, room, exchange } = await startMatches(t, "relay", data);
  await server.admin("record", room.id);
  await exchange();
  await server.stop();
  await again(t, server, library("relay"));
  await exchange();
  assert.equal((await roomtick("replay", join(data, `replays/relay-${room.id}.replay`), "--verify", "--data", data)).status, 0);
  const link = join(scratch(t), "link");
  symlinkSync(data, link);
  for (const longer of [`${data}x`, join(link, "x")])
    assert.match((await roomtick("serve", library("relay"), "--port", 0, "--data", longer)).stderr, /path must have 1 to 480 bytes/);
});

test("a full disk stops the recording, with a line in the log, and not the match", async (t) => {
  const data = join(scratch(t), "disk");
  mkdirSync(data);
  const mounted = ["--map-root-user", "--mount", "sh", "-c", 'mount -t tmpfs -o size=2m none "$0" && exec "$@"', data];
  if ((await run("unshare", [...mounted, "true"])).status !== 0) return t.skip("a mount namespace cannot be made here");
  const server = await serve(t, [library("relay"), "--data", data, "--record", "all"], ["unshare", ...mounted]);
  const inside = `/proc/${server.pid}/root${data}`;
  assert.throws(() => writeFileSync(join(inside, "ballast"), Buffer.alloc(3 << 20)), { code: "ENOSPC" });
  const counters = await startCounters(t, server.url, 4);
  await server.logged(/record.*No space left/);
  await counters.exchange();
  assert.equal(await server.stop(), 1);
  assert.match(server.log(), /1 of the rooms could not be saved/);
});
