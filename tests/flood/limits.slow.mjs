// Clients at each limit that they can reach, and one step past it, beside a running match. The
// limits of idle connections and of a network's rates are in flood.slow.mjs.
import assert from "node:assert/strict";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

import WebSocket from "ws";

import { Writer } from "../protocol/bits.mjs";
import { Client, Kind } from "../protocol/client.mjs";
import { root } from "../support/server.mjs";
import { until } from "../survive/stage.mjs";
import { beside, from, ONE } from "./beside.mjs";
import { built, headOf, residents } from "./floods.mjs";

// This is the namespace's own, and 60,000 clients need as many ports.
writeFileSync("/proc/sys/net/ipv4/ip_local_port_range", "1024 65535");

const MIB = 2 ** 20;
const Reason = { unknownGame: 8, full: 10, malformed: 13, tooFrequent: 14, tooSlow: 5, unauthorized: 19 };
const [CREATE, WATCH] = [2, 4];
const LIST_STANDS = 5;
const [PUT, GET, PING] = [1, 3, 5]; // the tags of brim's requests

/** `run` also gets `past`, which checks what a step past the limit is told, and notes how soon. */
function limit(name, run, flags = []) {
  beside(
    name,
    async (t, server, letPlayerJoin) => {
      const refusedInMs = {};
      async function past(what, attempt, expected) {
        const began = performance.now();
        assert.match(String(await attempt()), expected, what);
        refusedInMs[what] = Math.ceil(Math.max(refusedInMs[what] ?? 0, performance.now() - began));
      }
      const dial = (how, network = ONE) => {
        const client = new Caller(`http://${network}:${server.port}`, { game: "brim", ...how });
        t.after(() => client.hangUp());
        return client;
      };
      return { ...(await run({ t, server, dial, past, letPlayerJoin })), refusedInMs };
    },
    { more: [built("brim.so"), ...flags] },
  );
}

/** It sends bytes as they are, and reads only the start of a post, so it keeps up with mebibytes. */
class Caller extends Client {
  replies = 0;
  refusals = [];
  closed = new Promise((done) => this.once("close", (...why) => done(why.join(" "))));
  answer = Promise.race([this.closed, once(this, "frame").then(() => "seated"), once(this, "notice").then(() => "waiting")]);

  takePost(reader) {
    if (reader.varint() === 0) this.refusals.push([reader.varint(), reader.varint(), reader.text()].slice(1).join(" "));
    else this.replies++;
  }

  async sit() {
    assert.equal(await this.answer, "seated");
    return this;
  }

  write(bytes) {
    return new Promise((done) => (this.socket ? this.socket.send(bytes, done) : done()));
  }
}

const unit = (kind, body) => Buffer.concat([new Writer().varint(16 * body.length + kind).done(), body]);
const times = (count, bytes) => Buffer.concat(Array(count).fill(bytes));
const many = (count, make) => Promise.all(Array.from({ length: count }, (_, index) => make(index)));
const told = (reason, detail = "") => new RegExp(`^${reason} .*${detail}`);

/** Runs `step` so often a second, for three seconds. */
async function steadily(perSecond, step) {
  for (let done = 0, began = Date.now(); done < 3 * perSecond; await sleep(began + (1000 * ++done) / perSecond - Date.now())) await step();
}

function upload(bytes, unitBytes) {
  const post = Buffer.concat([new Writer().varint(PUT).bits(21, bytes).done(), Buffer.alloc(bytes)]);
  const units = [];
  for (let at = 0; at < post.length; at += unitBytes)
    units.push(unit(at + unitBytes < post.length ? Kind.part : Kind.post, post.subarray(at, at + unitBytes)));
  return Buffer.concat(units);
}

// ---- A connection ----

limit("the texts of a JOIN", async ({ dial, past, letPlayerJoin }) => {
  const text = (place) => (bytes) => ({ texts: Object.assign([], { [place]: "x".repeat(bytes) }) });
  const fields = [
    ["a name", 32, (bytes) => ({ name: "x".repeat(bytes) }), /seated/],
    ["a game", 32, (bytes) => ({ game: "x".repeat(bytes) }), told(Reason.unknownGame)],
    ["options", 6000, (bytes) => ({ options: "title=x".padEnd(bytes) }), /seated/],
    ["a filter", 256, (bytes) => ({ texts: ["", "players<4".padEnd(bytes)] }), /seated/],
    ["a password", 256, text(2), /seated/],
    ["a token", 8192, text(7), told(Reason.unauthorized)],
  ];
  await Promise.all([
    sleep(2000).then(letPlayerJoin),
    steadily(10, async () => {
      for (const [what, most, how, usual] of fields) {
        assert.match(await dial(how(most)).answer, usual, what);
        await past(what, () => dial(how(most + 1)).answer, told(Reason.malformed, "too long"));
      }
    }),
  ]);
});

limit("a room's seats and spectators", async ({ dial, past, letPlayerJoin }) => {
  const { room } = (await dial().sit()).seated;
  for (const [what, count, spectate] of [["a player", 3, 0], ["a spectator", 2, 1]]) {
    await many(count, () => dial({ room, spectate }).sit());
    await past(what, () => dial({ room, spectate }).answer, told(Reason.full, "no free seat"));
  }
  await letPlayerJoin();
});

limit("8 clients that each send 2 messages of 1 MiB a second, in units of 16 KiB", async ({ dial, past, letPlayerJoin }) => {
  const clients = await many(8, () => dial().sit());
  const largest = upload(MIB, 16384);
  await Promise.all([sleep(2000).then(letPlayerJoin), steadily(2, () => many(8, (index) => clients[index].write(largest)))]);
  await until(() => clients.every(({ replies }) => replies === 6));
  const [first, second] = clients;
  await past("a unit", () => first.write(upload(MIB, 16385)).then(() => first.closed), told(Reason.malformed));
  await past("a field", () => second.write(upload(MIB + 1, 16384)).then(() => until(() => second.refusals[0])), told(Reason.malformed, "load"));
  await past("a post", () => second.write(upload(MIB + 4096, 16384)).then(() => second.closed), told(Reason.malformed));
});

limit("200 clients at a message's rate of 100 a second", async ({ dial, past, letPlayerJoin }) => {
  const clients = await many(200, () => dial().sit());
  const pings = (count) => times(count, unit(Kind.post, Buffer.of(PING)));
  await Promise.all([sleep(2000).then(letPlayerJoin), steadily(10, () => many(200, (index) => clients[index].write(pings(10))))]);
  await until(() => clients.every(({ replies, refusals }) => replies + refusals.length === 300));
  assert.deepEqual(clients.flatMap(({ refusals }) => refusals), []);

  const eager = await dial().sit();
  await past("a message", () => eager.write(pings(1100)).then(() => until(() => eager.refusals[0])), told(Reason.tooFrequent, "100 times a second"));
  await until(() => eager.replies + eager.refusals.length === 1100);
  await past("a refusal", () => eager.write(pings(200)).then(() => eager.closed), told(Reason.tooFrequent, "refused"));
  return { answered: eager.replies };
});

limit("4 clients at nine tenths of their traffic, in the smallest units", async ({ dial, past, letPlayerJoin }) => {
  const clients = await many(4, () => dial().sit());
  const units = (count) => times(count, unit(Kind.confirm, Buffer.of(0)));
  const twentieth = units(Math.floor((0.9 * 128 * 1024) / 20));
  await Promise.all([sleep(2000).then(letPlayerJoin), steadily(20, () => many(4, (index) => clients[index].write(twentieth)))]);
  assert.ok(clients.every(({ socket }) => socket));
  await past("traffic", () => clients[0].write(units(2 * 128 * 1024)).then(() => clients[0].closed), told(Reason.tooFrequent, "too much"));
});

limit("16 clients with 7 MiB that they never confirm", async ({ dial, past, letPlayerJoin }) => {
  const clients = await many(16, () => dial().sit());
  const get = unit(Kind.post, Buffer.of(GET));
  for (const client of clients) {
    Object.defineProperty(client, "lastPost", { get: () => 0, set() {} });
    await client.write(times(7, get));
    await until(() => client.replies === 7);
  }
  await Promise.all([letPlayerJoin(), sleep(2000)]);
  assert.ok(clients.every(({ socket }) => socket));
  await past("the eighth", () => clients[0].write(get).then(() => clients[0].closed), told(Reason.tooSlow));
});

// ---- A network ----

limit("a network's share of a ledger of 1 MiB", async ({ dial, past, letPlayerJoin }) => {
  const play = (network) => dial({ options: "kept=true" }, network);
  let rooms = 0;
  for (let client; (await (client = play(ONE)).answer) === "seated"; rooms++) {
    assert.ok(rooms < 200);
    client.leave();
    await client.closed;
  }
  await past("a room", () => play(ONE).answer, told(Reason.tooFrequent, "share of the ledger"));
  await Promise.all([play("10.0.0.2").sit(), dial().sit(), letPlayerJoin()]);
  return { rooms };
}, ["--ledger-quota", 1]);

// ---- A node. These come from loopback, as no network may take so much. ----

const HALL = { game: "hall" };
const nodeLimit = (name, run) => limit(name, run, [join(root, "tests/flood/games/hall")]);

/** In processes of up to 10,000, one after another. */
async function populate(t, server, how, count) {
  for (let left = count; left > 0; left -= 10000) {
    const outcomes = await residents(t, from(server, "127.0.0.1"), "udp", how, Math.min(left, 10000), 1500, "hall");
    assert.deepEqual(Object.keys(outcomes), ["joined"], JSON.stringify(outcomes));
  }
}

const worker = async (server) => (await server.admin("workers"))[0];

nodeLimit("20,000 watchers of a list that keeps changing", async ({ t, server, dial, past, letPlayerJoin }) => {
  await populate(t, server, "watch", 19999);
  const last = dial({ ...HALL, how: WATCH });
  assert.equal(await last.answer, "waiting");
  await Promise.all([sleep(2000).then(letPlayerJoin), steadily(4, () => dial(HALL).sit())]);
  await past("a watcher", () => dial({ ...HALL, how: WATCH }).answer, told(Reason.full, "watch the list"));
});

nodeLimit("a network that asks for 1,000 copies of a list of 5,000 rooms", async ({ t, server, letPlayerJoin }) => {
  await populate(t, server, "create", 5000);
  const [outcomes] = await Promise.all([residents(t, from(server, ONE), "udp", "watch", 1000, 500, "hall"), sleep(1000).then(letPlayerJoin)]);
  assert.deepEqual(Object.keys(outcomes), ["joined", "too_frequent"]);
  return outcomes;
});

nodeLimit("30,000 rooms, of which a list has 5,000", async ({ t, server, dial, past, letPlayerJoin }) => {
  await populate(t, server, "create", 29990);
  const notices = [];
  const watcher = dial({ ...HALL, how: WATCH }).on("notice", (kind) => notices.push(kind));
  await until(() => notices.includes(LIST_STANDS));
  watcher.hangUp();
  assert.equal(notices.indexOf(LIST_STANDS), 1 + 5000);
  await letPlayerJoin();
  await until(async () => (await (await fetch(`${server.origin}/api/rooms?game=arena`)).json()).length === 0);
  for (let made = 0; (await dial({ ...HALL, how: CREATE }).answer) === "seated"; ) assert.ok(++made < 10);
  await until(async () => (await worker(server)).rooms === 30000);
  await past("a room", () => dial({ ...HALL, how: CREATE }).answer, told(Reason.full, "no more rooms"));
  await dial(HALL).sit();
});

nodeLimit("60,000 connections", async ({ t, server, dial, past, letPlayerJoin }) => {
  await populate(t, server, "stay", 60000 - 8 - 100);
  await letPlayerJoin();
  await until(async () => (await worker(server)).connections === 60000 - 100);
  await many(100, () => dial(HALL, "127.0.0.1").sit());
  await sleep(3000);
  await past("a connection", () => dial(HALL).answer, told(Reason.full, "no more connections"));
});

// ---- HTTP ----

/** Gives the start of the answer, and leaves the connection open until the test ends. */
async function ask(t, port, request, network = ONE) {
  const socket = connect(port, network).on("error", () => {});
  t.after(() => socket.destroy());
  socket.write(request);
  return String(await once(socket, "data")).replace(/^HTTP\/1\.. /, "").replaceAll("\r\n", " ");
}

const get = (path) => `GET ${path} HTTP/1.1\r\nHost: x\r\n`;
const signIn = (bytes) => `POST /api/wallet/sign-in HTTP/1.1\r\nHost: x\r\nContent-Length: ${bytes}\r\n\r\n${"{}".padEnd(bytes)}`;

limit("HTTP's heads, bodies and pages", async ({ t, server: { port }, past, letPlayerJoin }) => {
  const sizes = [
    ["a head", 16384, (bytes) => headOf(get("/healthz"), "Cookie", bytes), /^200/, /^431.*16 KiB/],
    ["a body", 65536, signIn, /^400/, /^413/],
    ["records", 1000, (count) => `${get(`/api/ledger/events?limit=${count}`)}\r\n`, /^200/, /^400/],
    ["ranks", 100, (count) => `${get(`/api/leaderboards/trails/survival?count=${count}`)}\r\n`, /^200/, /^400/],
  ];
  await Promise.all([
    sleep(2000).then(letPlayerJoin),
    steadily(30, async () => {
      for (const [what, most, request, usual, refusal] of sizes) {
        assert.match(await ask(t, port, request(most)), usual, what);
        await past(what, () => ask(t, port, request(most + 1)), refusal);
      }
    }),
  ]);
});

limit("the ledger's live feeds, and a network's sign-ins", async ({ t, server: { port }, past, letPlayerJoin }) => {
  const follow = (network) => ask(t, port, `${get("/api/ledger/feed")}\r\n`, `10.0.0.${network}`);
  for (let network = 1; network <= 6; network++) {
    for (const answer of await many(8, () => follow(network))) assert.match(answer, /^200/);
    await past("a network's ninth", () => follow(network), /^503/);
  }
  await past("the 49th", () => follow(7), /^503/);
  let tries = 0;
  for (const began = Date.now(); /^400/.test(await ask(t, port, signIn(2))); ) assert.ok(++tries <= 1001 + (Date.now() - began) / 100);
  assert.ok(tries >= 1000);
  await past("a sign-in", () => until(async () => /^429.*/.exec(await ask(t, port, signIn(2)))), /^429/);
  await letPlayerJoin();
  return { tries };
});

// ---- JSON arrays ----

limit("JSON arrays of 64 KiB, and 500 a second", async ({ t, server, past, letPlayerJoin }) => {
  const port = (await server.logged(/speaks json-arrays on port (\d+)/))[1];
  async function enter() {
    const socket = new WebSocket(`ws://${ONE}:${port}`).on("error", () => {});
    t.after(() => socket.terminate());
    socket.closed = once(socket, "close").then(() => "closed");
    await once(socket, "message");
    socket.send('[0,"Ada",21,60]');
    return socket;
  }
  const [large, frequent] = await many(2, enter);
  await Promise.all([
    sleep(2000).then(letPlayerJoin),
    steadily(45, () => {
      large.send("[21]".padEnd(65536));
      for (let count = 0; count < 10; count++) frequent.send("[21]");
    }),
  ]);
  assert.deepEqual([large.readyState, frequent.readyState], [WebSocket.OPEN, WebSocket.OPEN]);
  await past("an array", () => (large.send("[21]".padEnd(65537)), large.closed), /closed/);
  await past("the rate", () => (many(1001, () => frequent.send("[21]")), frequent.closed), /closed/);
}, ["quest", "--json-arrays", "quest:0"]);
