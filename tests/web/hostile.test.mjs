// Whatever a server sends, the program gets a room or a reason, and never an exception.
import assert from "node:assert/strict";
import { once } from "node:events";
import { test } from "node:test";

import WebSocket, { WebSocketServer } from "ws";

import { connect, RoomtickError } from "../support/sdk.mjs";
import { startServer } from "../support/server.mjs";
import { joinVirtually, recording } from "../support/virtual.mjs";
import { buildEcho, until } from "./games.mjs";

const { built, game: Echo, rules } = await buildEcho();

async function joinMock(t, answer, game = Echo) {
  const mock = new WebSocketServer({ host: "127.0.0.1", port: 0 });
  t.after(() => mock.close());
  mock.on("connection", (socket) => socket.send(answer));
  await once(mock, "listening");
  return connect(`127.0.0.1:${mock.address().port}`, { WebSocket }).join(game);
}

test("a server that speaks something else is refused", async (t) => {
  await assert.rejects(joinMock(t, Buffer.alloc(200000, 255)), { reason: "malformed" });
  await assert.rejects(joinMock(t, "hello"), { reason: "unreachable", message: /not a Roomtick/ });
});

const varint = (value) =>
  value < 128 ? [value] : [(value % 128) + 128, ...varint(Math.floor(value / 128))];

/** A SEATED, and a first frame that holds nothing. */
function seating(schemaText, optionBytes = 0) {
  const schema = Buffer.from(schemaText);
  const numbers = [1, 0, 0, 0, 0, 0, ...Buffer.alloc(8)];
  const noCodePlayerOrToken = [0, 0, 0];
  const seated = [1, 0, ...Buffer.alloc(30), ...numbers, ...noCodePlayerOrToken];
  seated.push(...varint(schema.length), ...schema, ...Buffer.alloc(optionBytes));
  return Buffer.from([...varint(seated.length * 16 + 9), ...seated, 5 * 16, 3, 0, 0, 0, 0]);
}

const seeded = (seed) => (count) => (seed = (seed * 48271) % 2147483647) % count;

test("the parser's few checks keep a scrambled schema harmless", async () => {
  const below = seeded(1);
  const reasons = new Set();
  for (let round = 0; round < Number(process.env.ROUNDS ?? 200); round++) {
    const words = Echo.schema.split(" ");
    words.splice(below(words.length), below(2), words[below(words.length)]);
    const { reason, message } = await endingOf([{ ms: 0, data: seating(words.join(" "), 13) }]);
    assert.notEqual(reason, "failed", `${message}, from ${words.join(" ")}`);
    reasons.add(reason);
  }
  assert.deepEqual([...reasons].sort(), ["incompatible", "malformed"]);
});

test("a schema that needs more memory than a page may have closes the room", async (t) => {
  const fields = Array.from({ length: 61 }, (_, i) => `f${i}: float 0..1 step 1 smooth`);
  const withMax = (max) => `game huge\nentity Huge max ${max} { ${fields.join("; ")} }\n`;
  const unit = seating(withMax(1000000));
  await assert.rejects(joinMock(t, unit, { name: "huge", schema: withMax(1) }), {
    reason: "failed",
    message: "the client stopped: out of memory",
  });
});

async function recordMatch() {
  const tape = [];
  const server = await startServer([built]);
  const room = await connect(server.url, { WebSocket: recording(WebSocket, tape) }).join(Echo, {
    rules,
  });
  room.input = { fire: true, thrust: 1, turn: 1 };
  room.send("Keep", await room.request("Known", {}));
  await room.request("Refuse", {}).catch(() => {});
  room.send("Count", { number: 7 });
  room.send("Drop", {});
  await until(() => room.stats.updates > 20);
  await room.leave();
  await server.stop();
  return tape;
}

async function endingOf(tape) {
  const { clock, socket, joined } = await joinVirtually(connect, Echo, { rules });
  const play = (room) => {
    // As many as the recorded server confirms.
    for (let i = 0; i < 5 && room.status !== "closed"; i++) room.send("Drop", {});
    room.input = { fire: true, thrust: 1 };
    return new Promise((closed) => room.onClose((...all) => closed(new RoomtickError(...all))));
  };
  const ending = joined.then(play, (error) => error);
  for (const message of tape) {
    clock.advance(Math.max(message.ms - clock.ms, 0));
    socket.onmessage?.(message);
    await new Promise(setImmediate);
  }
  clock.advance(1e7);
  return ending;
}

test("a damaged match ends with a reason, and never with a trap", async () => {
  const tape = await recordMatch();
  assert.equal((await endingOf(tape)).reason, "left");
  const below = seeded(1);
  const reasons = new Set();
  for (let round = 0; round < Number(process.env.ROUNDS ?? 200); round++) {
    const damaged = tape.map(({ ms, data }) => ({
      ms,
      data: Uint8Array.from(new Uint8Array(data)),
    }));
    for (let flips = 1 + below(3); flips > 0; flips--) {
      const { data } = damaged[below(damaged.length)];
      data[below(data.length)] ^= 1 << below(8);
    }
    const { reason, message } = await endingOf(damaged);
    const bytes = damaged.map(({ data }) => Buffer.from(data).toString("hex"));
    assert.notEqual(reason, "failed", `${message}, from ${bytes}`);
    reasons.add(reason);
  }
  assert.ok(reasons.has("malformed"));
});
