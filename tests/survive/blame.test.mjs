// Rules that crash or hang, beside a match on the same worker.
import assert from "node:assert/strict";
import { dirname, join } from "node:path";
import { test } from "node:test";

import { binary } from "../support/server.mjs";
import { enter, library, run, schema, scratch, serve, until } from "./stage.mjs";

const Trap = await schema("trap");
const word = "I mean it";

async function start(t, ...args) {
  const data = join(scratch(t), "Ada's data");
  const server = await serve(t, [library("trap"), "--workers", 1, "--data", data, ...args]);
  const neighbour = await enter(t, server, Trap, { options: { table: 1 } });
  await neighbour.request("Add", { amount: 3 });
  async function finishNeighbour() {
    assert.deepEqual(await neighbour.request("Add", { amount: 4 }), { total: 7 });
    neighbour.send("Finish", { word });
    assert.deepEqual(await neighbour.closed, { reason: "room_closed", detail: "the match is over" });
  }
  return { server, finishNeighbour };
}

/** Runs the log's own command in a shell, with `before` in front of it. */
async function repeatFault(server, callback, before = "") {
  await server.logged(new RegExp(`\`${callback}\` (crashed|ended the process|did not return)`));
  const [, command] = await server.logged(/run under gdb: (.*)\n/);
  return run("sh", ["-c", `${before} ${command}`], { PATH: `${dirname(binary)}:${process.env.PATH}` });
}

async function assertRepeats(server, callback) {
  const { status, stderr } = await repeatFault(server, callback, "exec");
  assert.ok(/^SIG/.test(status) || /trap\.c/.test(stderr), `${status}: ${stderr}`);
}

async function assertGoesOn(room, total) {
  const { ticks } = room.state;
  await until(() => room.state.ticks > ticks + 5);
  assert.deepEqual(await room.request("Add", { amount: 1 }), { total });
}

for (const fault of ["segfault", "assertion", "exit", "overflow", "scribble", "hang"]) {
  test(`${fault} in a message: its sender is told, and nobody else is harmed`, async (t) => {
    const { server, finishNeighbour } = await start(t, ...(fault === "hang" ? ["--hang", 1000] : []));
    const room = await enter(t, server, Trap);
    const answers = await Promise.allSettled([
      room.request("Add", { amount: 2 }),
      room.request("Spring", { word, place: "message", fault }),
      room.request("Add", { amount: 5 }),
    ]);
    assert.deepEqual(answers.map(({ value, reason }) => value?.total ?? reason.reason), [2, "crashed", 7]);
    await assertGoesOn(room, 8);
    await finishNeighbour();
    if (fault === "hang") {
      assert.match(server.log(), /`on_Spring` did not return in time/);
      assert.equal((await repeatFault(server, "on_Spring", "timeout 1")).status, 124);
    } else {
      await assertRepeats(server, "on_Spring");
    }
  });
}

test("under gdb, the log's command stops in the rules", async (t) => {
  const { server } = await start(t);
  const room = await enter(t, server, Trap);
  await assert.rejects(room.request("Spring", { word, place: "message", fault: "assertion" }));
  const { stdout } = await repeatFault(server, "on_Spring", "gdb -nx -batch -iex 'set debuginfod enabled off' -ex run -ex bt --args");
  assert.match(stdout, /^#\d+ .*\bspring \(.*trap\.c:\d+$/m);
});

for (const place of ["tick", "timer"]) {
  test(`a crash in one ${place} drops it, and the room goes on`, async (t) => {
    const { server, finishNeighbour } = await start(t);
    const room = await enter(t, server, Trap);
    await room.request("Spring", { word, place, fault: "segfault" });
    await assertRepeats(server, place);
    await assertGoesOn(room, 1);
    await finishNeighbour();
  });
}

test("a crash in `join` refuses the newcomer, and keeps those who are seated", async (t) => {
  const { server, finishNeighbour } = await start(t);
  const room = await enter(t, server, Trap);
  await room.request("Spring", { word, place: "join", fault: "segfault" });
  await assert.rejects(enter(t, server, Trap), { reason: "crashed" });
  await assertRepeats(server, "join");
  await assertGoesOn(room, 1);
  await finishNeighbour();
});

for (const place of ["create", "join"]) {
  test(`a new room that crashes in \`${place}\` refuses its first client`, async (t) => {
    const { server, finishNeighbour } = await start(t);
    await assert.rejects(enter(t, server, Trap, { options: { place } }), { reason: "crashed" });
    await assertRepeats(server, place);
    await finishNeighbour();
    assert.deepEqual((await server.admin("rooms")).filter(({ players }) => players > 0), []);
  });
}

for (const [place, callback, why] of [
  ["every_tick", "tick", /closed, as it keeps failing/],
  ["save", "save", /closed, as it cannot be saved/],
]) {
  test(`a room whose \`${callback}\` always crashes is closed, and its players are told`, async (t) => {
    const { server, finishNeighbour } = await start(t);
    const rooms = [await enter(t, server, Trap), await enter(t, server, Trap)];
    rooms[0].request("Spring", { word, place, fault: "assertion" }).catch(() => {});
    for (const room of rooms) assert.equal((await room.closed).reason, "crashed");
    await server.logged(why);
    await assertRepeats(server, callback);
    await finishNeighbour();
  });
}
