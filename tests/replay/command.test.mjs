// `roomtick replay` on the command line, and what it serves to a client.
import assert from "node:assert/strict";
import { once } from "node:events";
import { copyFileSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { setTimeout as pause } from "node:timers/promises";

import WebSocket from "ws";

import { connect, loadGame } from "../support/sdk.mjs";
import { built, record, replay, scratch, serveReplay, tally } from "./replays.mjs";

const otherTally = built("tests/replay/other_tally/other_tally.so");
const file = record(tally, 700, 2, "hi");
const described = JSON.parse(replay(file, "--json").stdout);
const [{ hash }] = described.code;

function copyOf(change) {
  const path = join(scratch(), "copy.replay");
  writeFileSync(path, change(readFileSync(file)));
  return path;
}

function assertRefused(args, pattern) {
  const before = readFileSync(args[0]);
  const { status, stdout, stderr } = replay(...args);
  assert.deepEqual([status, stdout], [1, ""]);
  assert.ok(stderr.includes(args[0]), stderr);
  assert.match(stderr, pattern);
  assert.deepEqual(readFileSync(args[0]), before);
}

test("describing needs no code", () => {
  const { game, room, last_tick, duration_ms, players, truncated } = described;
  assert.deepEqual(
    [game, room, last_tick, duration_ms, players, truncated],
    ["tally", 7, 700, 70000, ["<i>Player 1", "<i>Player 2"], false],
  );
  assert.match(replay(file).stdout, new RegExp(`duration +1:10\n[^]*code +${hash} from tick 0\n`));
});

test("the state at any tick is JSON", () => {
  for (const tick of ["0", "300", "457", "End"]) {
    const room = JSON.parse(replay(file, "--tick", tick, "--game", tally).stdout);
    const wanted = tick === "End" ? 700 : Number(tick);
    assert.deepEqual([room.tick, room.state.ticks], [wanted, wanted]);
  }
  assertRefused([file, "--tick", "701", "--game", tally], /does not hold tick 701; it ends at/);
  assert.equal(replay(file, "--tick", "1.5").status, 2);
});

test("code is found by its hash, and never beside the replay", () => {
  const data = scratch();
  const kept = join(data, `code/${hash}.so`);
  mkdirSync(dirname(kept));
  copyFileSync(tally, join(dirname(file), `${hash}.so`));
  copyFileSync(otherTally, kept);
  assertRefused([file, "--verify", "--data", data], new RegExp(`other game code: tally ${hash}`));
  assertRefused([file, "--verify", "--game", otherTally], /other game code/);
  copyFileSync(tally, kept);
  assert.match(replay(file, "--verify", "--data", data).stdout, /^verified: .* tick 700/);

  const stoodIn = [file, "--verify", "--data", data, "--any-code", "--game", otherTally];
  assertRefused(stoodIn, /differs from the recording at tick 10,/);
  assertRefused([file, "--verify", "--any-code", "--game", "arena"], /nor does any game have its/);
});

test("a truncated file plays up to the cut and says so", () => {
  const cut = copyOf((bytes) => bytes.subarray(0, bytes.length / 2));
  const { truncated, last_tick } = JSON.parse(replay(cut, "--json").stdout);
  assert.ok(truncated && last_tick > 100 && last_tick < 600);
  const { status, stdout, stderr } = replay(cut, "--tick", "end", "--game", tally);
  assert.deepEqual([status, JSON.parse(stdout).tick], [0, last_tick]);
  assert.match(stderr, new RegExp(`copy.replay is truncated.* up to tick ${last_tick}`));
});

test("a corrupt file is refused by name and left untouched", () => {
  const corrupt = copyOf((bytes) => bytes.fill(7, 900, 904));
  for (const mode of [[], ["--verify"], ["--tick", "1"], ["--serve", "--port", "0"]])
    assertRefused([corrupt, "--game", tally, ...mode], /is corrupt/);
  assertRefused([copyOf((bytes) => bytes.fill(2, 8, 9))], /version 2/);
});

test("a fault's replay fails again in the process itself, and shows the moment before", () => {
  const folder = dirname(record(tally, 23, 1, "boom"));
  const fault = join(folder, readdirSync(folder).find((name) => name.includes("-fault-")));
  const before = JSON.parse(replay(fault, "--tick", "end", "--game", tally).stdout);
  assert.equal(before.tick, 23);
  assert.ok(fault.endsWith(`tally-7-fault-${before.events}.replay`));
  assert.equal(replay(fault, "--verify", "--game", tally).signal, "SIGABRT");
  assert.match(replay(join(folder, "tally-7.replay")).stdout, /tombstone .* message at tick 23/);
});

async function until(condition) {
  while (!condition()) await pause(10);
}

test("a client watches, pauses, seeks and takes a player's view", { timeout: 60000 }, async (t) => {
  const theatre = await serveReplay(file, "--game", tally);
  t.after(theatre.stop);
  const game = await loadGame("tests/replay/tally.schema");
  const address = `${theatre.origin.replace("http", "ws")}/controls`;
  const controls = new WebSocket(address);
  let status;
  controls.on("message", (text) => (status = JSON.parse(text)));
  await until(() => status);
  const ask = (command) => controls.send(JSON.stringify(command));

  const room = await connect(theatre.origin, { WebSocket }).join(game);
  await new Promise((heard) => room.onMessage("Poked", heard));
  assert.equal(room.mine("Dot"), undefined);
  assert.deepEqual(room.entities.Dot.map((dot) => dot.secret), [0, 0]);

  for (const junk of ["{", "[]", '{"seat":99,"speed":0,"tick":"x"}']) controls.send(junk);
  ask({ tick: 457, playing: false, seat: 1 });
  await until(() => room.state.ticks === 457);
  const player = await connect(theatre.origin, { WebSocket }).join(game);
  const { entities } = JSON.parse(replay(file, "--tick", "457", "--game", tally).stdout);
  assert.deepEqual(player.entities.Dot.map((dot) => dot.secret), [0, 2]);
  assert.equal(player.mine("Dot").x, entities.Dot[1].x);

  ask({ tick: 650, playing: true, speed: 8 });
  await until(() => player.state.ticks === 700 && !status.playing);
  assert.equal(room.stats.desyncs + player.stats.desyncs, 0);

  await once(new WebSocket(address, { origin: "http://localhost:1" }), "error");
  await Promise.all([room.leave(), player.leave()]);
  controls.close();
  assert.equal(await theatre.stop(), 0);
});
