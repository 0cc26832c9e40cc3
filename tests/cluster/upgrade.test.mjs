// Draining nodes, and replacing them.
import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { enter, enterRelay, library, scratch, schema, serve, startCounters, until } from "../survive/stage.mjs";
import { ownerOf, redisFor, startCluster, startNode, thrice, together } from "./cluster.mjs";

test("replacing every node in turn, with new code, under 256 clients drops nobody and loses no message", async (t) => {
  const { redis, nodes } = await startCluster(t, thrice(library("relay")));
  const counters = await startCounters(t, nodes[0].url, 256);
  const browser = await enterRelay(t, nodes[1]);
  for (let turn = 0; turn < 3; turn++) {
    const old = nodes.shift();
    if (turn === 1) {
      await old.admin("drain");
      assert.deepEqual(await old.ownRooms(), []);
      assert.equal((await fetch(`${old.origin}/readyz`)).status, 503);
    }
    browser.post();
    assert.equal(await old.stop(), 0, old.log());
    assert.doesNotMatch(old.log(), /saved|given up/);
    nodes.push(await startNode(t, redis, [library("relay_wider")]));
    await together(nodes);
    await counters.exchange();
    await browser.exchange();
  }
  const clients = await counters.exchange();
  assert.equal(new Set(clients.map(({ room }) => room)).size, 16);
  assert.ok(clients.every(({ resumes }) => resumes > 0));
  assert.equal(browser.state.edition, 3);
});

for (const [game, why] of [
  ["relay_narrower", "total"],
  ["relay_uncarriable", "cannot be saved or loaded"],
])
  test(`a node that runs ${game} does not take a room that it cannot read`, async (t) => {
    const { redis, nodes } = await startCluster(t, [[library("relay"), "--region", "a"], [library(game), "--region", "b"]]);
    const [old, unfit] = nodes;
    const room = await enterRelay(t, old);
    await room.exchange();
    const { status, stderr } = await old.tryAdmin("drain");
    assert.equal(status, 1);
    assert.match(stderr, /no other node could run the room/);
    await unfit.logged(new RegExp(`left to other nodes, as this one cannot run it: .*${why}`));
    await room.exchange();
    assert.equal(await ownerOf(nodes, room), old);

    // With nobody to take it, it rests in Redis until a node comes that can.
    assert.equal(await old.stop(), 0, old.log());
    await unfit.logged(/waits in Redis/);
    const next = await startNode(t, redis, [library("relay_second")]);
    await room.exchange();
    assert.deepEqual([await next.ownRooms(), room.state.edition, room.stats.rollbacks], [[room.id], 2, 0]);
  });

test("a server's saved world goes on in its cluster, and outlasts all the nodes", async (t) => {
  const World = await schema("world/relay");
  const data = scratch(t);
  const alone = await serve(t, [library("relay_world"), "--data", data]);
  const visit = async (server) => {
    const room = await enter(t, server, World);
    const { total } = room.state;
    room.send("Up", { number: 1 });
    await until(() => room.state.total > total);
    await room.leave();
    return [room.id, total];
  };
  const [id] = await visit(alone);
  await alone.stop();

  const redis = await redisFor(t);
  const first = await startNode(t, redis, [library("relay_world"), "--data", data]);
  assert.deepEqual(await visit(first), [id, 1]);
  assert.equal(await first.stop("SIGINT"), 0, first.log());
  assert.deepEqual(readdirSync(join(data, "rooms")), []);
  await redis.restart();
  assert.deepEqual(await visit(await startNode(t, redis, [library("relay_world")])), [id, 2]);
});
