// Each flood beside a running match.
import assert from "node:assert/strict";
import { request } from "node:http";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

import WebSocket from "ws";

import { loadGame } from "../support/sdk.mjs";
import { root } from "../support/server.mjs";
import { enter, until } from "../survive/stage.mjs";
import { beside, from, ONE } from "./beside.mjs";
import { datagrams, idlers, LAST_WORDS, offerHalfOpenChannels, visitors } from "./floods.mjs";
import { holdings } from "./processes.mjs";

const SECONDS = 4;
const RATE = 1500; // of idle connections
const SOURCES = {
  loopback: ["127.0.0.1"],
  "one network": [ONE],
  "250 networks": Array.from({ length: 250 }, (_, index) => `10.1.0.${index + 1}`),
};
const Arena = await loadGame(join(root, "games/arena/arena.schema"));

const flood = (name, run, timing = { joinAfterS: SECONDS * 0.75 }) => beside(name, run, timing);

flood("no flood", () => sleep(1000 * SECONDS, {}));

for (const [kind, rate, where] of [
  ["junk", 30000, "one network"],
  ["knock", 30000, "250 networks"],
  ...Object.keys(SOURCES).map((where) => ["hello", 3000, where]),
])
  flood(`${kind}, ${rate} a second from ${where}`, (t, { port }) => datagrams(port, kind, rate, SECONDS, ...SOURCES[where]));

for (const [kind, words] of Object.entries(LAST_WORDS))
  for (const where of ["loopback", "250 networks"])
    flood(`${kind}, ${RATE} a second from ${where}`, async (t, { port }) => {
      // Linux is slow to bind thousands of sockets to one address.
      const idle = idlers(t, port, words, where === "loopback" ? [] : SOURCES[where]);
      await idle.open(RATE * SECONDS, RATE);
      return { opened: RATE * SECONDS, ended: idle.ended };
    });

flood("WebRTC, 150 channels left half open", async (t, server) => {
  const seen = offerHalfOpenChannels(t, server.port);
  for (let count = 0; count < 150; count++) await Promise.all([enter(t, server, Arena), sleep(20)]);
  await until(() => seen.paths >= 150);
  const [, worker] = holdings(server).keys();
  await until(() => holdings(server).get(worker).files < 200);
  return seen;
});

/** Some get in, and the others are told this. */
function pastLimit(name, words, reason, detail) {
  const [, , count, perSecond] = words;
  flood(
    `${name}: ${count} at ${perSecond} a second`,
    async (t, server) => {
      const outcomes = await visitors(from(server, ONE), ...words);
      assert.match(outcomes[reason]?.detail ?? JSON.stringify(outcomes), detail);
      assert.equal(Object.keys(outcomes).length, 2, JSON.stringify(outcomes));
      return outcomes;
    },
    { joinAfterS: (0.95 * count) / perSecond },
  );
}

pastLimit("a network's connections", ["ws", "stay", 1600, 400], "full", /from this network/);
pastLimit("a network's new guests", ["ws", "visit", 6000, 600], "too_frequent", /guests/);
pastLimit("a network's new rooms", ["udp", "create", 2500, 500], "too_frequent", /rooms/);
pastLimit("a network's wrong codes", ["udp", "guess", 3500, 700], "too_frequent", /wrong/);

flood("requests and units past their sizes, 100 of each", async (t, { port }) => {
  const ask = (options) =>
    new Promise((done) =>
      request({ host: ONE, port, agent: false, ...options }, (answer) => done(answer.resume().statusCode))
        .on("error", ({ code }) => done(code))
        .end(),
    );
  const tries = {
    head: () => ask({ headers: { cookie: "x".repeat(17000) } }),
    body: () => ask({ method: "POST", path: "/api/wallet/sign-in", headers: { "content-length": 65537 } }),
    unit: () =>
      new Promise((done) => {
        const socket = new WebSocket(`ws://${ONE}:${port}/connect`).on("open", () => socket.send(Buffer.alloc(20000, 0x7f)));
        socket.once("message", (bytes) => done(String(bytes).replace(/[^a-z ]/g, "")));
      }),
  };
  const outcomes = {};
  for (let count = 0; count < 100; count++, await sleep(30))
    for (const [name, attempt] of Object.entries(tries)) {
      const began = Date.now();
      const told = await attempt();
      outcomes[name] = { told, ms: Math.max(outcomes[name]?.ms ?? 0, Date.now() - began) };
    }
  assert.deepEqual([outcomes.head.told, outcomes.body.told], [431, 413]);
  assert.match(outcomes.unit.told, /broke the protocol/);
  return outcomes;
});
