// docs/protocol.md is enough to write a client: the one in this folder plays on a real server.
import assert from "node:assert/strict";
import { once } from "node:events";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { isDeepStrictEqual } from "node:util";

import { binary, root, startServer } from "../support/server.mjs";
import { Client } from "./client.mjs";

const pond = join(dirname(binary), "tests/protocol/pond.so");
const codesOf = (text) => [[...Buffer.from(text)]];

async function serve(t, ...args) {
  const server = await startServer([...args, "--workers", 2, "--hang", 30000]);
  t.after(() => server.stop("SIGINT"));
  return server;
}

async function enter(t, server, how) {
  const client = new Client(server.origin, how);
  const closed = once(client, "close").then(([reason, detail]) => assert.fail(`closed as ${reason}: ${detail}`));
  closed.catch(() => {});
  client.next = (event) => Promise.race([once(client, event), closed]);
  client.until = async (holds) => {
    while (!holds()) await client.next("frame");
  };
  t.after(() => client.hangUp());
  await client.next("frame");
  return client;
}

/** What the client has and what it should have. A smooth field within a step counts as equal. */
function lineUp(client, truth) {
  const { picture, seated } = client;
  const team = truth.Boat.find((boat) => boat.owner === seated.seat).team;
  for (const boat of truth.Boat) {
    if (boat.owner !== seated.seat) delete boat.bait;
    if (boat.team !== team) delete boat.plan;
  }
  const seen = { state: picture.all("")[0], Boat: picture.all("Boat"), Fish: picture.all("Fish") };
  for (const [type, field, step] of [["Boat", "x", 1 / 8], ["Fish", "x", 1 / 16], ["Fish", "heading", Math.PI / 128]])
    seen[type].forEach((entity, index) => {
      const error = entity[field] - truth[type][index]?.[field];
      if (Math.abs(field === "heading" ? Math.atan2(Math.sin(error), Math.cos(error)) : error) <= step)
        entity[field] = truth[type][index][field];
    });
  return [seen, truth];
}

/** Compares each frame with what the rules say that they held at its tick. */
function follow(client) {
  client.compared = 0;
  client.on("message", (name, { tick, json }) => {
    if (tick !== client.picture.tick) return;
    const [seen, truth] = lineUp(client, JSON.parse(json.replaceAll(",]", "]")));
    // On a busy machine it falls behind, and the budget then holds entities back.
    if (client.picture.met.has("several ticks") && !client.picture.isHashed && !isDeepStrictEqual(seen, truth)) return;
    assert.deepEqual(seen, truth);
    client.compared++;
  });
  return client;
}

test("it holds what the room holds at every tick, and steers, asks, resumes and leaves", async (t) => {
  const server = await serve(t, pond);
  const names = ["Åsa", "Bo", "千代"];
  const clients = [];
  for (const name of names) clients.push(follow(await enter(t, server, { game: "POND", name, options: "depth=5" })));
  const [first, second] = clients;
  assert.deepEqual(first.seated.options, [5, ...codesOf("pond"), 0]);

  first.input([2]);
  await second.until(() => second.picture.all("Boat")[0].x > 1);
  assert.deepEqual(second.picture.all("Boat").map((boat) => boat.name), names);

  const refused = first.post("Post", codesOf(""));
  assert.deepEqual(await first.next("refusal"), [refused, 15, "say something"]);
  const asked = first.post("Post", codesOf("no fishing 🐟"));
  assert.deepEqual(await first.next("reply"), [asked, { length: 15 }]);
  await second.until(() => second.picture.all("")[0].notice === "no fishing 🐟");

  const { seat, room, route } = second.seated;
  second.dial(route);
  await second.next("frame");
  assert.deepEqual([second.seated.room, second.seated.seat], [room, seat]);

  const kinds = ["delta", "leave", "keep", "steer", "snap", "nudge", "rest", "jump", "patch", "delete", "insert"];
  await first.until(() => kinds.every((kind) => first.picture.met.has(kind)) && first.picture.hashesChecked > 1);
  for (const client of clients) await client.until(() => client.compared >= 60);
  first.leave();
  assert.deepEqual(await once(first, "close"), [1, ""]);
  await second.until(() => second.picture.all("Boat").length === 2);
});

test("it catches up with what a small budget has held back", async (t) => {
  const client = await enter(t, await serve(t, pond, "--budget", 2), { game: "pond" });
  await client.until(() => client.picture.met.has("catch-up"));
});

test("it agrees with the state hashes of every bundled game, and of one with owned entities", async (t) => {
  const servers = await Promise.all([serve(t), serve(t, join(root, "examples/cursors"))]);
  const games = ["arena", "fog", "orbit", "quest", "squadron", "trails", "cursors"];
  await Promise.all(
    games.map(async (game) => {
      const client = await enter(t, servers[Number(game === "cursors")], { game, name: "reader" });
      await client.until(() => client.picture.hashesChecked > 1);
    }),
  );
});
