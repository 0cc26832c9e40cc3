// What a real server records.
import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout as pause } from "node:timers/promises";

import WebSocket from "ws";

import { connect, loadGame } from "../support/sdk.mjs";
import { startServer } from "../support/server.mjs";
import { replay, scratch, tally } from "./replays.mjs";

test("a match with a crash verifies, and the crash repeats", { timeout: 60000 }, async (t) => {
  const data = scratch();
  const server = await startServer([tally, "--record", "tally", "--data", data]);
  t.after(() => server.stop());
  const game = await loadGame("tests/replay/tally.schema");
  const room = await connect(server.origin, { WebSocket }).join(game, { name: "Ada" });
  const play = (ticks) => {
    const end = room.state.ticks + ticks;
    return new Promise((done) => room.onState((state) => state.ticks >= end && done()));
  };
  room.input = { speed: 2 };
  await play(12);
  room.send("Poke", { word: "boom" });
  await new Promise((refused) => room.onRefusal(refused));
  await play(12);
  await room.leave();

  // The room closes at its next tick, and its file is whole from then on.
  const file = join(data, `replays/tally-${room.id}.replay`);
  const describe = () => JSON.parse(replay(file, "--json").stdout);
  while (describe().truncated) await pause(20, undefined, { signal: t.signal });
  const { players, tombstones, gaps, rollbacks } = describe();
  assert.deepEqual(
    [players, tombstones.map(({ kind }) => kind), gaps, rollbacks],
    [["Ada"], ["message"], 0, 0],
  );
  assert.ok(JSON.parse(replay(file, "--verify", "--json", "--data", data).stdout).hashes >= 2);
  const [, fault] = /roomtick replay '(.*)' --verify/.exec(server.log());
  assert.equal(replay(fault, "--verify", "--data", data).signal, "SIGABRT");
});
