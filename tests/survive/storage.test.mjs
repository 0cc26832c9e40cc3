// Writes through deaths, restarts and a database that will not have them.
import assert from "node:assert/strict";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { run, scratch, until } from "./stage.mjs";
import { enterTeller, lockDatabase, needsSqlite, serveAgain, serveTeller } from "./teller.mjs";

const total = async (room) => (await room.ask("Count", { amount: 0 })).amount;

/** Each room adds 1 all the time. `stop` gives the promises of the answers. */
async function startCounting(t, server) {
  const rooms = await Promise.all([1, 2, 3, 4].map(() => enterTeller(t, server, { create: "always" })));
  const asks = [];
  const timer = setInterval(() => {
    for (const room of rooms) if (room.status !== "closed") asks.push(room.ask("Count", { amount: 1 }).catch((error) => ({ error })));
  }, 25);
  t.after(() => clearInterval(timer));
  return {
    rooms,
    stop: () => (clearInterval(timer), asks),
    progress() {
      const counts = rooms.map(({ told }) => told.length);
      return until(() => rooms.every(({ told }, i) => told.length > counts[i] + 2));
    },
  };
}

test("an acknowledged write survives kill -9 of the whole node", async (t) => {
  let server = await serveTeller(t, ["--data", scratch(t)]);
  for (let round = 0, before = 0; round < 3; round++) {
    const { rooms, stop, progress } = await startCounting(t, server);
    await progress();
    await rooms[0].ask("Score", { board: "Highest", score: 0 });
    const processes = [server, ...(await server.admin("workers"))];
    // Stopped first, so that none of them sees another die and saves anything.
    for (const signal of ["SIGSTOP", "SIGKILL"]) for (const { pid } of processes) process.kill(pid, signal);
    const sent = stop().length;
    await server.ended;
    const acknowledged = Math.max(...rooms.flatMap(({ told }) => told.map(({ amount }) => amount)));
    server = await serveTeller(t, ["--data", server.data]);
    const found = await total(await enterTeller(t, server, { private: true }));
    assert.ok(before < acknowledged && acknowledged <= found && found <= before + sent, [before, acknowledged, found, sent].join());
    assert.equal((await (await fetch(`${server.origin}/api/leaderboards/teller/highest`)).json()).total, round + 1);
    before = found;
  }
});

test("a write happens once, even when its room is recovered", async (t) => {
  let server = await serveTeller(t, ["--data", scratch(t)]);
  const { rooms, stop, progress } = await startCounting(t, server);
  for (let turn = 1; turn <= 18; turn++) {
    if (turn % 6) await server.kill(1 + (turn % 2));
    else {
      if (turn === 12) process.kill(server.pid, "SIGKILL");
      else assert.equal(await server.stop(), 0, server.log());
      server = await serveAgain(t, server);
    }
    await progress();
  }
  const answers = await Promise.all(stop());
  assert.deepEqual(answers.filter(({ error }) => error), []);
  assert.deepEqual(answers.map(({ amount }) => amount).sort((a, b) => a - b), answers.map((_, i) => i + 1));
  assert.equal(rooms.flatMap(({ told }) => told).length, answers.length);
  assert.equal(await total(rooms[0]), answers.length);
});

test("a write that waits for the database as its worker dies and its server stops happens once", needsSqlite, async (t) => {
  const server = await serveTeller(t, ["--data", scratch(t), "--workers", 1]);
  const room = await enterTeller(t, server);
  const unlock = await lockDatabase(t, server);
  const answer = room.ask("Count", { amount: 7 });
  await room.request("Arrange", {});
  await server.kill(1);
  await room.request("Arrange", {});
  const stopped = server.stop();
  await server.logged(/saved 1 room/);
  await unlock();
  await stopped;
  await serveAgain(t, server);
  const { error } = await answer;
  assert.equal(await total(room), /locked/.test(error) ? 0 : 7);
});

test("when the database is locked, the game gets an error event and matches go on", needsSqlite, async (t) => {
  const server = await serveTeller(t);
  const room = await enterTeller(t, server);
  const unlock = await lockDatabase(t, server);
  const answer = room.ask("Count", { amount: 5 });
  await (await enterTeller(t, server, { create: "always" })).playsOn();
  await room.playsOn();
  assert.match((await answer).error, /locked/);
  await unlock();
  assert.equal((await room.ask("Count", { amount: 1 })).amount, 1);
  assert.equal(room.stats.resumes, 0);
});

test("when the disk is full, the game gets an error event and matches go on", async (t) => {
  const data = scratch(t);
  const mounted = ["-rm", "sh", "-c", 'mount -t tmpfs -o size=1m none "$0" && exec "$@"', data];
  if ((await run("unshare", [...mounted, "true"])).status !== 0) return t.skip("a mount namespace cannot be made here");
  const server = await serveTeller(t, ["--data", data], ["unshare", ...mounted]);
  const room = await enterTeller(t, server);
  const ballast = join(`/proc/${server.pid}/root`, data, "ballast");
  assert.throws(() => writeFileSync(ballast, Buffer.alloc(1 << 20, 1)), { code: "ENOSPC" });
  let stored = 0;
  const { error } = await until(async () => {
    const answer = await room.ask("Count", { amount: 1 });
    stored += !answer.error;
    return answer.error && answer;
  });
  assert.match(error, /disk is full/);
  await (await enterTeller(t, server, { create: "always" })).playsOn();
  assert.equal((await fetch(`${server.origin}/api/leaderboards/teller/laps`)).status, 200);
  rmSync(ballast);
  assert.equal((await room.ask("Count", { amount: 1 })).amount, stored + 1);
  assert.equal(room.stats.resumes, 0);
});

test("no process that runs rules has the database mapped, where a stray write would reach it", async (t) => {
  const server = await serveTeller(t);
  await (await enterTeller(t, server)).ask("Count", { amount: 1 });
  await server.kill(1);
  const maps = ({ pid }) => readFileSync(`/proc/${pid}/maps`, "utf8").includes("roomtick.db");
  await until(async () => !(await server.admin("workers")).some(maps));
  assert.ok(maps(server));
});
