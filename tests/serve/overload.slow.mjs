// Rooms that each burn a tenth of a core keep coming to one worker.
import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

import { enterCrier, serveCrier } from "./crier.mjs";

const WANTED_ROOMS = 14;
const MEASURED_S = 3;

async function crowd(t, flags) {
  const server = await serveCrier(t, ["--workers", 1, "--set", "crier.busy_ms=5", ...flags]);
  const rooms = [];
  for (let i = 0; i < WANTED_ROOMS; i++) {
    await enterCrier(t, server, { create: "always" }).then(
      (room) => rooms.push(room),
      ({ reason }) => assert.equal(reason, "try_again"),
    );
    await sleep(1100);
  }
  const { ticks } = rooms[0].state;
  await sleep(1000 * MEASURED_S);
  t.diagnostic(`${rooms.length} rooms; the first ticks at ${((rooms[0].state.ticks - ticks) / MEASURED_S).toFixed(1)} Hz of 20`);
  return rooms.length;
}

test("without a limit, a worker takes more rooms than it can tick", async (t) => {
  assert.equal(await crowd(t, ["--max-load", 1]), WANTED_ROOMS);
});

test("by default it stops at what its share of a core can carry", async (t) => {
  const count = await crowd(t, []);
  assert.ok(count > 1 && count <= 10, `${count} rooms`);
});

test("so it does when all are asked for at once", async (t) => {
  const server = await serveCrier(t, ["--workers", 1, "--set", "crier.busy_ms=5"]);
  const outcomes = await Promise.allSettled(Array.from({ length: 3 * WANTED_ROOMS }, () => enterCrier(t, server, { create: "always" })));
  const refusals = outcomes.filter(({ reason }) => reason).map(({ reason }) => reason.reason);
  const count = outcomes.length - refusals.length;
  t.diagnostic(`${count} rooms`);
  assert.deepEqual([...new Set(refusals)], ["try_again"]);
  assert.ok(count > 1 && count <= 10, `${count} rooms`);
});
