// Leaderboards over HTTP.
import assert from "node:assert/strict";
import { once } from "node:events";
import { connect } from "node:net";
import { test } from "node:test";

import { until } from "./stage.mjs";
import { enterTeller, jwt, jwtFlags, lockDatabase, needsSqlite, serveTeller } from "./teller.mjs";

const NAMES = ["Ada", '<b>"x"</b>', "山田", "Dee", "Eve"];

async function get({ origin }, path) {
  const response = await fetch(`${origin}/api/${path}`);
  assert.equal(response.headers.get("content-type"), "application/json");
  assert.equal(response.headers.get("access-control-allow-origin"), "*");
  return { status: response.status, ...(await response.json()) };
}

test("pages, cursors, periods and the rows around a player", async (t) => {
  const server = await serveTeller(t, jwtFlags(t));
  const page = (query) => get(server, `leaderboards/teller/highest?${query}`);
  const empty = { status: 200, game: "teller", board: "highest", period: 0, total: 0, rows: [], next: null };
  assert.deepEqual(await page(""), empty);
  const rows = NAMES.map((name, i) => ({ rank: i + 1, player: `user:a+b&c=${i} é`, name, score: 90 - 10 * (i >> 1) }));
  for (const { player, name, score } of rows) {
    const room = await enterTeller(t, server, { token: jwt({ sub: player.slice(5) }), name });
    for (const board of ["Highest", "laps"]) await room.ask("Score", { board, score });
  }
  assert.deepEqual(await get(server, "leaderboards/TELLER/HIGHEST/"), { ...empty, total: 5, rows });

  const seen = [];
  for (let query = "", next = true; next; query = `after=${next}`) {
    const answer = await page(`count=2&${query}`);
    seen.push(answer.rows);
    next = answer.next;
  }
  assert.deepEqual(seen, [rows.slice(0, 2), rows.slice(2, 4), rows.slice(4)]);
  assert.deepEqual((await page("rank=4&other=1")).rows, rows.slice(3));
  assert.deepEqual((await page("rank=9223372036854775807")).rows, []);
  assert.deepEqual((await page(new URLSearchParams({ around: rows[2].player, count: 3 }))).rows, rows.slice(1, 4));
  assert.deepEqual(await page("around=user:nobody"), { ...empty, total: 5 });

  const [today, before] = await Promise.all([0, -1].map((period) => get(server, `leaderboards/teller/laps?period=${period}`)));
  assert.ok(Math.abs(today.period - Date.now() / 864e5) < 2);
  assert.deepEqual([before.period, before.total + today.total], [today.period - 1, 5]);
  assert.deepEqual(await get(server, `leaderboards/teller/laps?period=${today.period}`), today);

  const wrong = "count=0 count=101 count= count=1e1 rank=0 rank=-1 rank=99999999999999999999 after=x period=-1 period=x around= around=%ff rank=1&around=a";
  for (const query of [...wrong.split(" "), `around=${"x".repeat(129)}`, `after=${"_".repeat(32)}`]) {
    const { status, error } = await page(query);
    assert.deepEqual([status, error?.includes(`\`${query.split("=")[0]}\``)], [400, true], query);
  }
  for (const path of ["leaderboards/chess/highest", "leaderboards/teller/%ff", "leaderboards/teller", "rooms?game=chess", ""]) {
    const { status, error } = await get(server, path);
    assert.deepEqual([status, typeof error], [404, "string"], path);
  }
});

test("while the store waits, requests are bounded, may hang up, and leave room for the game", needsSqlite, async (t) => {
  const server = await serveTeller(t);
  const room = await enterTeller(t, server);
  const unlock = await lockDatabase(t, server);
  // Reads wait behind a write, so one is kept waiting.
  const writes = [];
  const write = () => writes.push(room.ask("Count", { amount: 1 }));
  const writer = setInterval(write, 100);
  t.after(() => clearInterval(writer));
  write();
  await room.request("Arrange", {});

  const request = "GET /api/leaderboards/teller/laps HTTP/1.1\r\nHost: here\r\n\r\n";
  const callers = Array.from({ length: 100 }, () => {
    const socket = connect(server.port, "127.0.0.1").setEncoding("utf8");
    const caller = { socket, heard: "" };
    socket.on("data", (text) => (caller.heard += text)).write(request);
    t.after(() => socket.destroy());
    return caller;
  });
  await until(() => callers.filter(({ heard }) => / 503 [^]*"error"/.test(heard)).length === 36);
  const [eager, ...leavers] = callers.filter(({ heard }) => !heard);
  eager.socket.write(request);
  await Promise.all(leavers.map(({ socket }, i) => once(i % 2 ? socket.destroy() : socket.resetAndDestroy(), "close")));
  assert.equal((await fetch(`${server.origin}/healthz`)).status, 200);
  clearInterval(writer);
  await unlock();

  await until(() => eager.heard.match(/"board":"laps"/g)?.length === 2);
  const stored = (await Promise.all(writes)).filter(({ error }) => !/locked/.test(error));
  assert.equal((await room.ask("Count", { amount: 0 })).amount, stored.length);
  assert.equal((await get(server, "leaderboards/teller/laps")).status, 200);
  assert.equal(await server.stop("SIGINT"), 0, server.log());
});
