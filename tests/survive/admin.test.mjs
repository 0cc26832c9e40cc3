// What an operator does to a running server.
import assert from "node:assert/strict";
import { copyFileSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { enter, enterRelay, library, Relay, roomtick, schema, scratch, serve, startCounters, until } from "./stage.mjs";

/** A match of three, from a library that the test may overwrite. */
async function startMatch(t) {
  const file = join(scratch(t), "relay.so");
  copyFileSync(library("relay"), file);
  const server = await serve(t, [file]);
  const room = await enterRelay(t, server);
  const counters = await startCounters(t, server.url, 2);
  async function assertRuns(edition) {
    await Promise.all([room.exchange(), counters.exchange()]);
    await until(() => room.state.edition === edition);
  }
  const crash = async () => server.kill((await server.room(room.id)).worker);
  return { file, server, room, assertRuns, crash };
}

test("wrong words get one clear line, and change nothing", async (t) => {
  const { server, room, assertRuns } = await startMatch(t);
  for (const [words, pattern] of [
    [[], /write `roomtick admin VERB/],
    [["room"], /no verb `room`/],
    [["rooms", "all"], /write `roomtick admin rooms ?`/],
    [["move"], /write `roomtick admin move ROOM \[WORKER\]`/],
    [["move", 12], /no room has the id 12/],
    [["move", "9".repeat(30)], /no room has the id/],
    [["move", "a\nb\x1b[2J"], /no room has the id/],
    [["move", room.id, 3], /no worker 3; they are 1 to 2/],
    [["drain", 0], /no worker 0/],
    [["undrain", "one"], /no worker one/],
    [["kick", room.id], /ROOM SEAT/],
    [["kick", room.id, 16], /seats are 0 to 15/],
    [["record", ""], /no room has the id/],
    [["reload", "chess"], /"chess" is neither a game/],
    [["reload", "./chess.so"], /no game "\.\/chess\.so"/],
    [["reload", library("trap")], /trap.*nothing has changed/],
  ]) {
    const { status, stderr } = await server.tryAdmin(...words);
    assert.notEqual(status, 0, words.join(" "));
    assert.match(stderr, /^roomtick: \P{Cc}*\n$/u);
    assert.match(stderr, pattern);
  }
  assert.match((await roomtick("admin", "rooms", "--data", scratch(t))).stderr, /no server runs from/);
  assert.equal(statSync(join(server.data, "admin.sock")).mode & 0o777, 0o600);
  await assertRuns(1);
  assert.equal(room.stats.resumes, 0);
});

test("a room is listed, moved, drained, recorded and kicked from", async (t) => {
  const { server, room, assertRuns, crash } = await startMatch(t);
  assert.match((await server.tryAdmin("rooms")).stdout, new RegExp(`^id +game +worker +players.*\n${room.id} +relay +[12] +3 `));
  assert.equal((await server.admin("record", room.id))[0].recorded, true);
  const home = (await server.room(room.id)).worker;
  for (const [words, worker] of [
    [["move", room.id], 3 - home],
    [["move", room.id, 3 - home], 3 - home],
    [["move", room.id, home], home],
    [["drain", home], 3 - home],
  ]) {
    assert.deepEqual((await server.admin(...words)).map((row) => row.worker), [worker]);
    await assertRuns(1);
  }
  assert.equal(room.stats.resumes, 3);
  const drained = (await server.admin("workers"))[home - 1];
  assert.deepEqual([drained.rooms, drained.draining], [0, true]);
  assert.match((await server.tryAdmin("move", room.id, home)).stderr, /is draining/);
  assert.match((await server.tryAdmin("move", room.id)).stderr, /no other worker takes rooms/);
  await crash();
  await assertRuns(1);

  await server.admin("kick", room.id, room.seat);
  assert.equal((await room.closed).reason, "kicked");
  await server.stop("SIGINT");
});

test("a recording verifies across a move, a crash and a reload", async (t) => {
  const data = scratch(t);
  const server = await serve(t, [library("relay"), "--data", data]);
  const room = await enterRelay(t, server);
  for (const words of [["record", room.id], ["move", room.id], ["reload", library("relay_wider")]]) {
    await server.admin(...words);
    await room.exchange();
  }
  await server.kill((await server.room(room.id)).worker);
  await room.exchange();
  assert.equal(await server.stop("SIGINT"), 0);
  const replay = join(data, `replays/relay-${room.id}.replay`);
  const { status, stdout, stderr } = await roomtick("replay", replay, "--verify", "--json", "--data", data);
  assert.deepEqual([status, stderr, JSON.parse(stdout).hashes >= 2], [0, "", true]);
  assert.equal(JSON.parse((await roomtick("replay", replay, "--json")).stdout).gaps, 0);
});

test("a drained server starts no rooms, and lets players into those that it has", async (t) => {
  const server = await serve(t, [library("relay")]);
  await server.admin("drain");
  await assert.rejects(enter(t, server, Relay), { reason: "full" });
  await server.admin("undrain");
  const room = await enterRelay(t, server);
  await server.admin("drain");
  assert.equal((await enterRelay(t, server)).id, room.id);
});

test("new rules, the old rules again and a new field all reach a running room", async (t) => {
  const { file, server, room, assertRuns, crash } = await startMatch(t);
  assert.deepEqual(await server.admin("reload"), []);
  copyFileSync(library("relay_second"), file);
  await server.admin("reload", "relay");
  await assertRuns(2);
  assert.deepEqual([room.stats.reloads, room.stats.resumes], [1, 0]);

  for (const [name, edition] of [["relay", 1], ["relay_second", 2], ["relay", 1], ["relay_wider", 3]]) {
    await server.admin("reload", library(name));
    await assertRuns(edition);
  }
  const newcomer = await enter(t, server, await schema("wider/relay"));
  assert.deepEqual([newcomer.id, newcomer.state.bonus, newcomer.state.total > 3], [room.id, 42, true]);
  await newcomer.leave();
  await crash();
  await assertRuns(3);
  assert.match((await server.admin("reload", library("relay")))[0].note, /finishes on the old code: .*bonus/);
  assert.doesNotMatch(server.log(), /cannot load/);
});

for (const [name, edition, why] of [
  ["relay_narrower", 4, /finishes on the old code: .*total/],
  ["relay_uncarriable", 6, /finishes on the old code: the worker died/],
]) {
  test(`a room that ${name} cannot take over finishes on the old code, and new rooms get the new`, async (t) => {
    const { server, room, assertRuns, crash } = await startMatch(t);
    assert.match((await server.admin("reload", library(name)))[0].note, why);
    await assertRuns(1);
    await crash();
    await server.admin("move", room.id);
    await assertRuns(1);
    const newcomer = await enter(t, server, Relay);
    assert.deepEqual([newcomer.id === room.id, newcomer.state.edition], [false, edition]);
    assert.equal((await enter(t, server, Relay, { room: room.id })).state.edition, 1);
  });
}

test("a library that does not load changes nothing, nor does what becomes of its file", async (t) => {
  const { file, server, room, assertRuns, crash } = await startMatch(t);
  const { code } = await server.room(room.id);
  const whole = readFileSync(library("relay_second"));
  for (const [content, pattern] of [
    ["", /too short/],
    ["These are notes about the game, and they are not its library at all.", /invalid ELF header/],
    [whole.subarray(0, 5000), /cut short/],
    [whole.subarray(0, -1), /cut short/],
    [readFileSync(library("relay_unloadable")), /it crashed \(Aborted\); nothing has changed/],
    [null, /No such file/],
  ]) {
    if (content === null) rmSync(file);
    else writeFileSync(file, content);
    const { status, stderr } = await server.tryAdmin("reload");
    assert.equal(status, 1);
    assert.match(stderr, pattern);
    await crash();
    await assertRuns(1);
    assert.equal((await server.room(room.id)).code, code);
  }
});
