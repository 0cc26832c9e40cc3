// The SDK in Node, against a real server.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { after, test } from "node:test";

import WebSocket from "ws";

import { connect, RoomtickError } from "../support/sdk.mjs";
import { startServer } from "../support/server.mjs";
import { buildEcho, numbersTo, until } from "./games.mjs";

const { built, game: Echo, rules } = await buildEcho();
const server = await startServer([built]);
after(() => server.stop());

/** Each test has a room of its own, by its options, and leaves it at the end. */
let titles = 0;
async function join(t, options = {}, how = {}, url = server.url) {
  t.title ??= `test ${titles++}`;
  const room = await connect(url, { WebSocket, ...how }).join(Echo, {
    options: { title: t.title },
    ...options,
  });
  t.after(() => room.leave());
  return room;
}

function collect(room, type) {
  const numbers = [];
  room.onMessage(type, ({ number }) => numbers.push(number));
  return numbers;
}

/** A WebSocket that says it is full while `isFull` is set. */
function fillable() {
  const wire = { isFull: false, sentWhileFull: 0 };
  wire.WebSocket = class extends WebSocket {
    get bufferedAmount() {
      return wire.isFull ? 1 << 20 : super.bufferedAmount;
    }
    send(bytes) {
      wire.sentWhileFull += wire.isFull;
      super.send(bytes);
    }
  };
  return wire;
}

const known = (ship) => ({
  truth: true,
  whole: -(2 ** 31),
  small: 9,
  tenths: Math.fround(0.7),
  turn: Math.fround(Math.PI),
  exact: Math.fround(-1.5e30),
  colour: "blue",
  ship,
  words: "é😀 <b>",
  data: Uint8Array.of(0, 128, 255),
  point: { x: -8, y: 0.25 },
  points: [
    { x: 1, y: 2 },
    { x: 3, y: 4 },
  ],
  grid: [[true], []],
  scores: new Map([
    ["al", 1],
    ["zoe", 99],
  ]),
  routes: new Map([[-5, ["green"]]]),
});

test("a join gives the seat, the options and the messages that came with it", async (t) => {
  const options = { speed: 2.25, title: ' a, "b" ', centre: { x: -0.5, y: 1e-7 } };
  const room = await join(t, { name: "Ada", options });
  const hellos = [];
  room.onMessage("Hello", (hello) => hellos.push(hello));
  assert.equal(room.status, "playing");
  assert.deepEqual(room.options, { ...options, centre: { x: -0.5, y: Math.fround(1e-7) } });
  assert.equal(room.mine("Ship").name, "Ada");
  assert.equal(room.get("Ship", room.mine("Ship").id), room.entities.Ship[0]);
  assert.equal(room.get("Ship", 12345), undefined);
  await until(() => hellos.length > 0);
  assert.deepEqual(hellos, [{ seat: room.seat }]);

  const watcher = await join(t, { room: String(room.id), spectate: true, options: {} });
  assert.equal(watcher.id, room.id);
  assert.equal(watcher.mine("Ship"), undefined);
  assert.equal(watcher.entities.Ship[0].name, "Ada");
});

test("every type crosses both ways, in messages, the state and entities", async (t) => {
  const room = await join(t);
  const first = known(room.mine("Ship").id);
  assert.deepEqual((await room.request("Known", {})).all, first);
  const second = {
    ...first,
    whole: 2 ** 31 - 1,
    words: "\ufeffnine more",
    data: new Uint8Array(),
    points: [{ x: 8, y: -0.25 }],
    scores: new Map([
      ["😀", 4],
      ["\uffff", 3],
      ["ab", 2],
      ["a", 1],
    ]),
    routes: new Map([
      [5, []],
      [-1, ["red", "blue"]],
    ]),
  };
  for (const [index, all] of [first, second, first].entries()) {
    assert.deepEqual(await room.request("Echo", { all }), { all });
    room.send("Keep", { all });
    await until(() => room.mine("Box")?.serial === index + 1);
    assert.deepEqual(room.mine("Box").kept, all);
    assert.deepEqual(room.state.kept, all);
  }
  const { all } = await room.request("Echo", { all: { tenths: 0.7 } });
  assert.deepEqual([all.small, all.words, all.points, all.tenths], [7, "", [], first.tenths]);
});

test("callbacks tell of one object from spawn to despawn", async (t) => {
  const room = await join(t);
  const told = [];
  const boxes = new Set();
  const note = (what) => (box, fields) => {
    boxes.add(box);
    told.push([what, box.serial, fields]);
  };
  const states = [];
  const ships = [];
  room.onSpawn("Ship", (ship) => ships.push(ship));
  room.onSpawn("Box", note("spawn"));
  room.onChange("Box", note("change"));
  room.onChange("Box", note("unsubscribed"))();
  room.onDespawn("Box", note("despawn"));
  room.onState((state, fields) => states.push(fields));
  for (const [type, message] of [
    ["Keep", { all: { words: "a" } }],
    ["Keep", { all: { words: "a" } }],
    ["Drop", {}],
  ]) {
    const count = told.length;
    room.send(type, message);
    await until(() => told.length > count);
  }
  assert.deepEqual(told, [
    ["spawn", 1, undefined],
    ["change", 2, ["serial"]],
    ["despawn", 2, undefined],
  ]);
  assert.deepEqual(states, [["kept", "clock"], ["kept"]]);
  assert.deepEqual([boxes.size, room.entities.Box], [1, []]);
  assert.deepEqual(ships, [room.mine("Ship")]);
});

test("an entity that goes leaves the others findable and moving", async (t) => {
  const [first, second, third] = [await join(t), await join(t), await join(t)];
  await until(() => second.entities.Ship.length === 3);
  await first.leave();
  await until(() => second.entities.Ship.length === 2);
  const ship = second.get("Ship", third.mine("Ship").id);
  assert.equal(ship.owner, third.seat);
  third.input = { thrust: 1 };
  const clocks = new Set();
  second.onFrame(() => clocks.add(second.state.clock));
  await until(() => ship.at.x > 0.2 && clocks.size > 3);
  assert.equal(second.mine("Ship").at.x, 0);
});

test("a callback that throws is reported, and harms nothing", async (t) => {
  const reported = [];
  globalThis.reportError = (error) => reported.push(error.message);
  t.after(() => delete globalThis.reportError);
  const room = await join(t);
  room.onMessage("Counted", ({ number }) => {
    room.poll();
    if (number < 2) room.send("Count", { number: number + 1 });
    throw new Error(`${number}`);
  });
  const numbers = collect(room, "Counted");
  room.send("Count", { number: 0 });
  await until(() => numbers.length === 3);
  assert.deepEqual(
    [numbers, reported],
    [
      [0, 1, 2],
      ["0", "1", "2"],
    ],
  );
});

test("refusals reach the request or the callback, and a close rejects what is pending", async (t) => {
  const wire = fillable();
  const room = await join(t, {}, wire);
  await assert.rejects(room.request("Refuse", {}), {
    name: "RoomtickError",
    reason: "rejected",
    message: "only the server knows why",
  });
  const refusals = [];
  room.onRefusal((error) => refusals.push(error.reason));
  for (let i = 0; i < 5; i++) room.send("Rare", {});
  assert.equal(await until(() => refusals[0]), "too_frequent");

  const other = await join(t);
  const told = [];
  room.onStatus((status) => told.push(status));
  room.onClose((...ending) => told.push(ending));
  wire.isFull = true;
  other.send("End", {});
  await assert.rejects(room.request("Known", {}), { reason: "room_closed" });
  room.onClose((reason) => told.push(reason));
  assert.deepEqual(told, ["closed", ["room_closed", "<i>the end</i>"], "room_closed"]);
  assert.throws(() => room.send("Drop", {}), { reason: "closed" });
});

test("a wrong value is refused by its field's name", async (t) => {
  const room = await join(t);
  const cases = [
    [{ truth: 1 }, ".truth takes true or false, not 1"],
    [{ small: 10 }, ".small takes a whole number from 1 to 9, not 10"],
    [{ small: 1.5 }, ".small takes a whole number from 1 to 9, not 1.5"],
    [{ small: "3" }, '.small takes a whole number from 1 to 9, not "3"'],
    [{ small: undefined }, ".small takes a whole number from 1 to 9, not undefined"],
    [{ tenths: NaN }, ".tenths takes a number from 0 to 0.7, not NaN"],
    [{ exact: 1e39 }, ".exact takes a finite number, not 1e+39"],
    [{ turn: Infinity }, ".turn takes a finite number, not Infinity"],
    [{ colour: "Red" }, '.colour takes one of red, green, blue, not "Red"'],
    [{ ship: room.mine("Ship") }, ".ship takes an entity's id or 0, not an object"],
    [{ words: "ééééééé" }, ".words takes at most 12 bytes of UTF-8, not 14"],
    [{ words: "a\ud83d" }, ".words takes whole characters, not a lone surrogate"],
    [{ words: "a\0b" }, ".words takes text, not a zero character"],
    [{ data: [1] }, ".data takes a Uint8Array, not an array"],
    [{ data: new Uint8Array(5) }, ".data takes at most 4 bytes, not 5"],
    [{ point: null }, ".point takes an object of fields, not null"],
    [{ points: [{}, { y: 9 }] }, ".points[1].y takes a number from -8 to 8, not 9"],
    [{ grid: [[], [], []] }, ".grid takes at most 2 items, not 3"],
    [{ scores: { a: 1 } }, ".scores takes a Map, not an object"],
    [
      { scores: new Map([["a", -1]]) },
      ".scores[0].value takes a whole number from 0 to 99, not -1",
    ],
    [{ point: { z: 1 } }, '.point has no field "z"; it has x, y'],
  ];
  for (const [all, fault] of cases) {
    assert.throws(() => room.send("Keep", { all }), {
      reason: "invalid",
      message: `Keep.all${fault}`,
    });
    await assert.rejects(room.request("Echo", { all }), { message: `Echo.all${fault}` });
  }
  assert.throws(() => room.send("Hello", {}), /no client's message "Hello".*Keep, Drop/);
  assert.throws(() => room.onSpawn("ship", () => {}), /no entity "ship".*Box, Ship, Shot/);
  assert.throws(() => (room.conditions = { rttMs: -1 }), /rttMs takes a number from 0/);
  await room.request("Known", {});
  assert.equal(room.entities.Box.length, 0);
});

test("input is merged and clamped, and a wrong one changes nothing", async (t) => {
  const room = await join(t);
  room.input = { turn: -7.5 };
  room.input = { thrust: Infinity };
  assert.throws(() => (room.input = { fire: true, turn: NaN }), /Input\.turn takes/);
  assert.throws(() => (room.input = { trun: 1 }), /Input has no field "trun"/);
  assert.throws(() => (room.input.fire = true), TypeError);
  assert.deepEqual(room.input, { turn: -1, thrust: 1, fire: false });
});

test("a join that cannot succeed says why", async (t) => {
  const refused = (options, reason, message = /./) =>
    assert.rejects(join(t, options), { reason, message });
  await refused({ options: { speed: 9 } }, "invalid", /^Options\.speed takes a number from 0 to 4/);
  await refused({ options: { title: "x".repeat(7000) } }, "invalid", /at most 6000 bytes/);
  await refused({ room: 12345 }, "unknown_room");
  await refused({ room: "lobby" }, "invalid", /"lobby" is not a room's id/);
  await refused({ ticket: "nonsense" }, "invalid", /not a ticket/);
  await refused({ rules: `${rules}.absent` }, "failed", /cannot load .*absent/);
  const other = { name: "other", schema: "game other\n" };
  const there = connect(server.url, { WebSocket });
  await assert.rejects(there.join(other), { reason: "unknown_game" });
  await assert.rejects(there.join(other, { rules }), /rules were built from another schema/);
  await assert.rejects(
    there.join({ name: "x", schema: "game x\ntick 999\n" }),
    /`roomtick check` says why/,
  );
  assert.throws(() => connect("ftp://localhost", { WebSocket }), RoomtickError);
  if (!globalThis.WebSocket) assert.throws(() => connect(server.url), /from "ws"/);
});

test("a mebibyte crosses whole, and waits while the socket is full", async (t) => {
  const wire = fillable();
  const room = await join(t, {}, wire);
  const data = Uint8Array.from({ length: 1 << 20 }, (_, i) => i * 7 + (i >> 11));
  wire.isFull = true;
  const reply = room.request("Large", { data });
  const { updates } = room.stats;
  await until(() => room.stats.updates > updates + 2);
  wire.isFull = false;
  assert.equal(Buffer.compare((await reply).data, data), 0);
  assert.equal(wire.sentWhileFull, 0);
});

test("after cut sockets, messages arrive once and in order", async (t) => {
  let socket;
  class Watched extends WebSocket {
    constructor(url) {
      socket = super(url);
    }
  }
  const room = await join(t, { rules }, { WebSocket: Watched });
  const [ship, seat, statuses] = [room.mine("Ship"), room.seat, []];
  const numbers = collect(room, "Counted");
  room.onStatus((status) => statuses.push(status));
  for (let round = 0; round < 3; round++) {
    for (let i = 0; i < 40; i++) {
      room.send("Count", { number: round * 40 + i });
      if (i % 10 === 9) await new Promise(setImmediate);
      if (i === 19) socket.terminate();
    }
    await until(() => statuses.length === 2 * round + 2);
  }
  await room.request("Known", {});
  assert.deepEqual(numbers, numbersTo(120));
  assert.deepEqual(statuses, Array(3).fill(["resuming", "playing"]).flat());
  assert.deepEqual([room.seat, room.stats.resumes], [seat, 3]);
  assert.equal(room.mine("Ship"), ship);
});

test("a ticket moves the seat to a new client, which is given no message again", async (t) => {
  const first = await join(t);
  const before = collect(first, "Counted");
  first.send("Count", { number: 1 });
  await until(() => before.length > 0);
  const second = await join(t, { ticket: first.ticket });
  const numbers = collect(second, "Counted");
  assert.equal(await new Promise((closed) => first.onClose(closed)), "replaced");
  second.send("Count", { number: 2 });
  await second.request("Known", {});
  assert.deepEqual([second.seat, numbers], [first.seat, [2]]);
  await join(t);
  await second.leave();
  await assert.rejects(join(t, { ticket: second.ticket }), { reason: "bad_ticket" });
});

test("without any timer, a client keeps its seat and stays at the present", async (t) => {
  const clock = { now: () => performance.now(), after: () => () => {} };
  const room = await join(t, { rules }, { clock });
  const numbers = collect(room, "Counted");
  // Longer than the server waits for a silent client.
  await until(() => room.state.clock > 5.5);
  room.send("Count", { number: 5 });
  await until(() => numbers.length > 0);
  assert.deepEqual([room.status, room.stats.resumes], ["playing", 0]);
});

/** The input never changes, so one that arrives late makes no difference. */
async function correctionsInCircles(room) {
  room.input = { turn: 1, thrust: 0.625 };
  await until(() => room.mine("Ship").age > 1);
  const before = room.stats;
  await until(() => room.stats.predictedTicks > before.predictedTicks + 45);
  return room.stats.corrections - before.corrections;
}

test("prediction matches the server to the bit, and the least difference is noticed", async (t) => {
  const nearly = await buildEcho({ "echo.c": (text) => text.replace("2.5F", "2.50001F") });
  const options = { speed: 3.25 };
  const rooms = [
    await join(t, { rules: readFileSync(rules), options, conditions: { rttMs: 60 } }),
    await join(t, { rules: nearly.rules, options }),
  ];
  const [same, different] = await Promise.all(rooms.map(correctionsInCircles));
  assert.equal(same, 0);
  assert.ok(different > 0);
  assert.notEqual(rooms[0].mine("Ship").at.y, 0);
  assert.equal(rooms[0].stats.desyncs, 0);
});

test("a launch appears before the server has it, and stays one object", async (t) => {
  const room = await join(t, { rules, conditions: { rttMs: 100 } });
  await until(() => room.stats.predictedTicks > 20);
  const told = [];
  room.onSpawn("Shot", (shot) => told.push({ shot, ...shot }));
  room.onDespawn("Shot", (shot) => told.push({ shot, ...shot }));
  room.input = { fire: true };
  room.input = { fire: false };
  await until(() => told.length === 2);
  const [launched, gone] = told;
  assert.equal(launched.shot, gone.shot);
  assert.deepEqual([launched.id >= 2 ** 31, launched.owner, launched.damage], [true, room.seat, 0]);
  assert.deepEqual([gone.id < 2 ** 31, gone.damage], [true, 3]);
  assert.ok(launched.flown >= 5 && launched.flown < 20 && gone.flown > 25);
});

test("rules.wasm holds the steps and none of the server's other rules", () => {
  assert.ok(!readFileSync(rules).includes("only the server knows why"));
  const imports = WebAssembly.Module.imports(new WebAssembly.Module(readFileSync(rules)));
  assert.deepEqual(
    imports.map(({ name }) => name),
    ["launch"],
  );
});

test("a step that traps closes its room, and no other", async (t) => {
  const edit = (text) => text.replace("ship->reload = 30;", "__builtin_trap();");
  const broken = await buildEcho({ "echo.c": edit });
  const [room, other] = [await join(t, { rules: broken.rules }), await join(t, { rules })];
  room.input = { fire: true };
  const [reason, detail] = await new Promise((done) => room.onClose((...all) => done(all)));
  assert.deepEqual([reason, detail], ["failed", "the client stopped: unreachable"]);
  await other.request("Known", {});
});

test("a room without a tick answers each message, and reports a field past the 32nd", async () => {
  const fields = numbersTo(40).map((number) => `f${number}`);
  const turns = await buildEcho({
    "echo.schema": () =>
      `game echo\ntick none\nstate { ${fields}: int 0..9 }\nmessage Go from client {}\n`,
    "echo.c": () => `#include "echo.h"
      static void go(rt_room *room, rt_seat from, const Go *go) {
          State_of(room)->f31++, State_of(room)->f39 += 2;
      }
      RT_GAME(.on_Go = go)`,
  });
  const host = await startServer([turns.built]);
  const room = await connect(host.url, { WebSocket }).join(turns.game);
  const changes = [];
  room.onState((state, names) => changes.push(names));
  room.send("Go", {});
  await until(() => room.state.f39 === 2).finally(() => host.stop("SIGINT"));
  assert.deepEqual(changes, [fields, ["f31", "f39"]]);
  assert.equal(await new Promise((closed) => room.onClose(closed)), "shutdown");
});

test("an old client plays on a newer schema", async (t) => {
  const newer = await buildEcho({
    "echo.schema": (text) =>
      text
        .replace("truth: ", "added: text max 9\n    truth: ")
        .replace("{ red,", "{ pink, red,")
        .replace("entity Box", "entity Star max 3 { size: int 0..5 }\nentity Box")
        .replace("request Echo", "message News from server {}\nrequest Echo")
        .replace("age:     float 0..4096 step 1/64", "age: float 0..4096 step 1/64 smooth"),
  });
  const host = await startServer([newer.built]);
  try {
    const room = await join(t, { rules }, {}, host.url);
    const all = known(room.mine("Ship").id);
    assert.deepEqual(await room.request("Known", {}), { all });
    room.send("Keep", { all });
    assert.deepEqual((await until(() => room.mine("Box"))).kept, all);
    assert.deepEqual(Object.keys(room.entities), ["Box", "Ship", "Shot"]);
    room.input = { fire: true };
    await until(() => room.mine("Shot")?.damage === 3 && room.mine("Ship").age > 0.3);

    const tooNew = connect(server.url, { WebSocket }).join(newer.game);
    await assert.rejects(tooNew, { reason: "incompatible", message: /^`\S+` / });
  } finally {
    await host.stop();
  }
  await assert.rejects(join(t, {}, {}, host.url), {
    reason: "unreachable",
    message: /ECONNREFUSED/,
  });
});
