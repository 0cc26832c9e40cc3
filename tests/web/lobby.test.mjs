// The SDK's ways to a seat, in Node, against a real server.
import assert from "node:assert/strict";
import { createHmac } from "node:crypto";
import { writeFileSync } from "node:fs";
import { after, test } from "node:test";

import WebSocket from "ws";

import { connect } from "../support/sdk.mjs";
import { startServer } from "../support/server.mjs";
import { buildGame, numbersTo, until } from "./games.mjs";

const { folder, built, game: Duel } = await buildGame("tests/web/duel");
const secret = "a secret that only the backend and the server know";
writeFileSync(`${folder}/secret`, secret);
const trust = ["--jwt-secret", `${folder}/secret`, "--jwt-audience", "duel"];
const server = await startServer([built, ...trust]);
after(() => server.stop());

const player = (options, url = server.url) => connect(url, { WebSocket, ...options });
const ending = (room) => new Promise((resolve) => room.onClose(resolve));
const names = (room) => room.entities.Player.map(({ name }) => name).sort();

/** Each test has rooms and a queue of its own, by their title, and leaves them at the end. */
let titles = 0;
async function seat(t, way, { as = player(), options, ...rest } = {}) {
  t.title ??= `test ${titles++}`;
  const room = await as[way](Duel, { options: { title: t.title, ...options }, ...rest });
  t.after(() => room.leave());
  return room;
}
const join = (t, options) => seat(t, "join", options);
const queue = (t, options) => seat(t, "queue", options);

/** Gives a function that gives the newest list. */
function watch(t, as = player(), onError) {
  let list;
  t.after(as.rooms(Duel, (rooms) => (list = rooms), onError));
  return () => list;
}

test("one connect is one guest, even with joins at once, and its token carries it on", async (t) => {
  const as = player();
  assert.equal(as.guestToken, undefined);
  const rooms = await Promise.all(numbersTo(3).map(() => join(t, { as, create: "always" })));
  assert.match(rooms[0].player, /^guest:[0-9a-f]{32}$/);
  assert.equal(new Set(rooms.map((room) => room.player)).size, 1);
  assert.notEqual((await join(t)).player, rooms[0].player);
  for (const token of [as.guestToken, async () => as.guestToken])
    assert.equal((await join(t, { as: player({ token }) })).player, rooms[0].player);
});

function jwt(claims) {
  const body = { aud: "duel", sub: "42", exp: Math.floor(Date.now() / 1000) + 600, ...claims };
  const signed = [{ alg: "HS256", typ: "JWT" }, body]
    .map((part) => Buffer.from(JSON.stringify(part)).toString("base64url"))
    .join(".");
  return `${signed}.${createHmac("sha256", secret).update(signed).digest("base64url")}`;
}

test("a JWT names the player, and a function is asked for a fresh one at each join", async (t) => {
  assert.equal((await join(t, { as: player({ token: jwt() }) })).player, "user:42");
  const tokens = [jwt({ exp: 1 }), jwt({ sub: "7" }), undefined];
  const as = player({ token: async () => tokens.shift() });
  await assert.rejects(join(t, { as }), { reason: "unauthorized", message: /expired/ });
  assert.equal((await join(t, { as })).player, "user:7");
  assert.equal(as.guestToken, undefined);
  assert.match((await join(t, { as })).player, /^guest:/);
});

test("a token that was given and is refused is an error, and makes no guest", async (t) => {
  for (const token of ["a".repeat(60), "not.a.jwt", `${jwt()}A`]) {
    const as = player({ token });
    await assert.rejects(join(t, { as }), { reason: "unauthorized" });
    assert.equal(as.guestToken, undefined);
  }
  const offline = new Error("the backend is down");
  await assert.rejects(join(t, { as: player({ token: () => Promise.reject(offline) }) }), offline);
});

test("a guest whom the server no longer knows becomes a new one", async (t) => {
  const first = await startServer([built]);
  const as = player({}, first.origin);
  const old = await join(t, { as });
  const oldToken = as.guestToken;
  await old.leave();
  await first.stop();
  const second = await startServer([built, "--port", first.port]);
  const rooms = await Promise.all([join(t, { as }), join(t, { as })]);
  t.after(() => second.stop());
  assert.notEqual(rooms[0].player, old.player);
  assert.equal(rooms[1].player, rooms[0].player);
  assert.notEqual(as.guestToken, oldToken);
});

test("a banned guest stays banned, and is not made anew", async (t) => {
  const as = player();
  const room = await join(t, { as });
  room.send("Ban", {});
  assert.equal(await ending(room), "banned");
  await assert.rejects(join(t, { as }), { reason: "banned", message: "asked for it" });
});

test("a private room is found by its code as people type it, and in no other way", async (t) => {
  const list = watch(t);
  const hidden = await join(t, { private: true });
  const open = await join(t);
  assert.notEqual(open.id, hidden.id);
  assert.match(hidden.code, /^\w{4}-\w{4}$/);
  assert.equal((await join(t, { code: ` ${hidden.code.toLowerCase()}\n` })).id, hidden.id);
  await assert.rejects(join(t, { code: "<b>" }), { reason: "unknown_room" });
  await until(() => list()?.some(({ id }) => id === open.id));
  assert.ok(!list().some(({ id }) => id === hidden.id));
});

test("a password in any script guards its room", async (t) => {
  const password = "סוד 🔑, =";
  const { code, id } = await join(t, { password });
  await assert.rejects(join(t, { code }), { reason: "wrong_password" });
  await assert.rejects(join(t, { code, password: "סוד" }), { reason: "wrong_password" });
  assert.equal((await join(t, { code, password })).id, id);
});

test("create says whether a room is made", async (t) => {
  await assert.rejects(join(t, { create: "never" }), { reason: "unknown_room" });
  const first = await join(t);
  assert.equal((await join(t, { create: "never" })).id, first.id);
  assert.notEqual((await join(t, { create: "always" })).id, first.id);
  for (const create of [true, "queue"])
    await assert.rejects(join(t, { create }), { reason: "invalid" });
});

test("a filter chooses by options, listed state and counts", async (t) => {
  const title = "<b>=שלום";
  const list = watch(t);
  const solo = await join(t, { options: { title } });
  const teams = await join(t, { options: { title, mode: "teams" } });
  teams.send("Advance", {});
  await until(() => list()?.some(({ id, state }) => id === teams.id && state.round === 1));
  const find = async (filter) => {
    const room = await join(t, { filter, create: "never" });
    await room.leave();
    return room.id;
  };
  const ours = { title: `=${title}`, bots: undefined };
  assert.equal(await find({ ...ours, mode: "teams", players: "<3" }), teams.id);
  assert.equal(await find({ ...ours, mode: "!=teams" }), solo.id);
  assert.equal(await find({ ...ours, round: [">0", "<=1"] }), teams.id);
  assert.equal(await find(`title= ${title}, round=0`), solo.id);
  await assert.rejects(find({ ...ours, round: 2 }), { reason: "unknown_room" });
  await assert.rejects(find({ secret: 0 }), { reason: "rejected", message: /`secret`/ });
  await assert.rejects(find({ title: "a, players>0" }), { reason: "invalid", message: /comma/ });
});

test("a role chooses the team, and other content is outdated", async (t) => {
  assert.equal((await join(t, { role: "hunter" })).mine("Player").side, 0);
  assert.equal((await join(t, { role: ["hunter", "runner"] })).mine("Player").side, 1);
  await assert.rejects(join(t, { role: "cook" }), { reason: "rejected" });
  await assert.rejects(join(t, { content: "two" }), { reason: "outdated" });
  assert.equal((await join(t, { content: "one" })).status, "playing");
});

test("insteadOf leaves no ghost, and keeps the old seat if it fails", async (t) => {
  const as = player();
  const friend = await join(t, { name: "friend" });
  const old = await join(t, { as, name: "mover" });
  await assert.rejects(join(t, { as, insteadOf: old, room: 12345 }), { reason: "unknown_room" });
  old.send("Advance", {});
  await until(() => friend.state.round === 1);
  assert.deepEqual(names(friend), ["friend", "mover"]);

  const moved = await join(t, { as, insteadOf: old });
  assert.notEqual(moved.id, old.id);
  assert.equal(moved.player, old.player);
  assert.equal(await ending(old), "left");
  await until(() => names(friend).join() === "friend");
});

test("a join that is cancelled at any moment leaves no seat behind", async (t) => {
  const friend = await join(t);
  const reason = new Error("changed my mind");
  await assert.rejects(join(t, { signal: AbortSignal.abort(reason) }), reason);
  for (const event of ["open", "message"]) {
    const control = new AbortController();
    let closed;
    class Socket extends WebSocket {
      constructor(url) {
        super(url);
        this.once(event, () => queueMicrotask(() => control.abort(reason)));
        closed = new Promise((resolve) => this.once("close", resolve));
      }
    }
    const as = player({ WebSocket: Socket });
    await assert.rejects(join(t, { as, room: friend.id, signal: control.signal }), reason);
    await closed;
  }
  const control = new AbortController();
  const last = await join(t, { room: friend.id, signal: control.signal });
  control.abort();
  last.send("Advance", {});
  await until(() => last.state.round === 1);
  assert.equal(last.entities.Player.length, 2);
});

test("the queue matches roles and keeps a party together", async (t) => {
  const party = { name: "secret", size: 2 };
  const told = [];
  const pair = ["a", "b"].map((name) =>
    queue(t, { name, party, role: "runner", onWaiting: (people) => told.push(people) }),
  );
  await until(() => told.includes(2));
  const rooms = await Promise.all([queue(t, { name: "c", role: "hunter" }), ...pair]);
  assert.equal(new Set(rooms.map(({ id }) => id)).size, 1);
  assert.deepEqual(
    rooms.map((room) => room.mine("Player").side),
    [0, 1, 1],
  );
  await assert.rejects(queue(t, { party: { name: "x" } }), { reason: "invalid" });
});

test("who waits can play meanwhile, and who cancels is out of the queue", async (t) => {
  const as = player();
  const wait = async () => {
    const control = new AbortController();
    let people;
    const matching = queue(t, { as, signal: control.signal, onWaiting: (n) => (people = n) });
    await until(() => people);
    const room = await join(t, { as });
    control.abort();
    await assert.rejects(matching, { name: "AbortError" });
    await room.leave();
    return people;
  };
  assert.deepEqual([await wait(), await wait()], [1, 1]);
});

test("the list follows the rooms, and keeps the objects of those that did not change", async (t) => {
  const list = watch(t);
  const find = (room) => list()?.find(({ id }) => id === room.id);
  const title = "<i>مرحبا</i> 🎲";
  const quiet = await join(t, { password: "x", options: { title } });
  const info = await until(() => find(quiet)?.players === 1 && find(quiet));
  assert.deepEqual(info, {
    ...{ id: quiet.id, code: quiet.code, game: "duel", players: 1, bots: 0, spectators: 0 },
    ...{ seats: 3, locked: false, open: true, password: true, state: { round: 0 } },
    options: { mode: "solo", title },
  });
  const busy = await join(t);
  busy.send("Advance", {});
  await until(() => find(busy)?.state.round === 1);
  await busy.leave();
  await until(() => !find(busy));
  assert.equal(find(quiet), info);
});

test("the list waits for its server, outlives it, and stops when told to", async (t) => {
  const first = await startServer([built]);
  await first.stop();
  const sockets = new Set();
  class Socket extends WebSocket {
    constructor(url) {
      super(url);
      sockets.add(this.once("close", () => sockets.delete(this)));
    }
  }
  const errors = [];
  let list;
  const stop = player({ WebSocket: Socket }, first.origin).rooms(
    Duel,
    (rooms) => (list = rooms),
    (error) => errors.push(error.reason),
  );
  t.after(stop);
  await until(() => errors.includes("unreachable"));
  const second = await startServer([built, "--port", first.port]);
  assert.deepEqual(await until(() => list), []);
  await second.stop("SIGKILL");
  const third = await startServer([built, "--port", first.port]);
  const room = await join(t, { as: player({}, third.origin) });
  t.after(() => third.stop());
  await until(() => list[0]?.id === room.id);
  stop();
  await until(() => sockets.size === 0);
});

test("the list of a game that is not there fails once", async () => {
  const Other = { name: "other", schema: Duel.schema.replace("duel", "other") };
  const error = await new Promise((resolve) => player().rooms(Other, assert.fail, resolve));
  assert.equal(error.reason, "unknown_game");
});

test("a leaderboard is read from the top, by rank, page by page and around a player", async (t) => {
  const read = (query, board = "points") => player().leaderboard(Duel, board, query);
  const rows = [];
  for (const name of ["<b>x</b>", "שלום", "🎲", "d", "e"]) {
    const room = await join(t, { name, create: "always" });
    const row = { rank: rows.length + 1, player: room.player, name, score: 100 - rows.length };
    room.send("Score", { points: row.score });
    await new Promise((resolve) => room.onMessage("Scored", resolve));
    rows.push(row);
  }
  const all = { game: "duel", board: "points", period: 0, total: 5, rows, next: null };
  assert.deepEqual(await read(), all);
  const first = await read({ count: 2, after: undefined });
  assert.deepEqual(first.rows, rows.slice(0, 2));
  assert.deepEqual((await read({ count: 2, after: first.next })).rows, rows.slice(2, 4));
  assert.deepEqual((await read({ rank: 5 })).rows, rows.slice(4));
  assert.deepEqual((await read({ count: 3, around: rows[3].player })).rows, rows.slice(2));
  assert.deepEqual((await read({ around: "user:a&b=#" })).rows, []);

  await assert.rejects(read({ period: -1 }), { reason: "invalid", message: /for all time/ });
  await assert.rejects(read({}, "laps"), { reason: "rejected" });
  await assert.rejects(read({ signal: AbortSignal.abort() }), { name: "AbortError" });
  const gone = await startServer([built]);
  await gone.stop();
  await assert.rejects(player({}, gone.origin).leaderboard(Duel, "points"), {
    reason: "unreachable",
  });
});
