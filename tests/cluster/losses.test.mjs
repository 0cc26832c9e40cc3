// Losing a node, and losing Redis. The tests mostly wait, so they run side by side.
import assert from "node:assert/strict";
import { once, setMaxListeners } from "node:events";
import { createConnection, createServer } from "node:net";
import { describe, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

import { enter, library, startCounters, until } from "../survive/stage.mjs";
import { Till, ownerOf, startCluster, startCounting, startNode, thrice, till, together } from "./cluster.mjs";

/** Puts first a node that has some of the rooms, and gives those. */
async function chooseVictim(nodes, rooms) {
  const victim = await ownerOf(nodes, rooms[0]);
  nodes.unshift(...nodes.splice(nodes.indexOf(victim), 1));
  const own = await victim.ownRooms();
  return rooms.filter(({ id }) => own.includes(id));
}

/** A way to Redis that can be cut as a network is: nothing arrives, and nobody is told. */
async function startLink(t, redis) {
  const sockets = new Set();
  const link = { isCut: false };
  const server = createServer((near) => {
    const far = createConnection(redis.port, "127.0.0.1");
    for (const [from, to] of [[near, far], [far, near]]) {
      sockets.add(from);
      from.on("data", (bytes) => (to.isBroken ||= link.isCut) || to.write(bytes));
      from.on("error", Boolean).on("close", () => to.destroy());
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => (server.close(), sockets.forEach((socket) => socket.destroy())));
  return Object.assign(link, { url: `redis://127.0.0.1:${server.address().port}` });
}

setMaxListeners(0, process);

describe("a cluster", { concurrency: true }, () => {
  test("takes over the rooms of a node that is killed, and stores each write once", async (t) => {
    const { nodes } = await startCluster(t, thrice(till, library("relay")));
    const { rooms, progress, settle } = await startCounting(t, nodes);
    const counters = await startCounters(t, nodes[0].url, 48);
    await progress();
    const struck = await chooseVictim(nodes, rooms);
    const relays = await nodes[0].ownRooms();
    await nodes[0].crash();
    await until(() => struck.every(({ stats }) => stats.rollbacks === 1));
    await progress();
    const { stored, asked, acknowledged } = await settle();
    assert.equal(stored, asked);
    assert.ok(acknowledged <= stored);
    for (const room of rooms) assert.equal(room.stats.rollbacks, Number(struck.includes(room)));
    for (const { closed, rollbacks, room } of (await counters.settle()).clients)
      assert.deepEqual([closed, rollbacks], ["", Number(relays.includes(room))]);
  });

  test("fences a node that is stopped for 20 s", async (t) => {
    const { nodes } = await startCluster(t, thrice(till));
    const { rooms, progress, settle } = await startCounting(t, nodes);
    await progress();
    const struck = await chooseVictim(nodes, rooms);
    const [paused] = nodes;
    paused.signal("SIGSTOP");
    try {
      await Promise.all([sleep(20000), until(() => struck.every(({ stats }) => stats.rollbacks === 1))]);
      await progress();
    } finally {
      paused.signal("SIGCONT");
    }
    const resumes = rooms.map(({ stats }) => stats.resumes);
    await together(nodes);
    assert.deepEqual([await paused.ownRooms(), await paused.metric("cluster_rooms_lost_total")], [[], struck.length]);
    await progress();
    const { stored, asked } = await settle();
    assert.equal(stored, asked);
    assert.deepEqual(rooms.map(({ stats }) => stats.resumes), resumes);
    const back = await enter(t, paused, Till, { ticket: struck[0].ticket });
    assert.equal(back.state.motto, "done");
  });

  test("fences a node that is cut off from Redis alone, which then sends its clients on", async (t) => {
    const { redis, nodes } = await startCluster(t, [[till]]);
    const link = await startLink(t, redis);
    nodes.unshift(await startNode(t, link, [till]));
    await together(nodes);
    const { rooms, progress, settle } = await startCounting(t, nodes);
    await progress();
    const own = await nodes[0].ownRooms();
    assert.ok(own.length > 0);
    link.isCut = true;
    await until(async () => (await nodes[1].ownRooms()).length === 6);
    await nodes[0].logged(/matches go on/);
    assert.deepEqual(rooms.map(({ status }) => status), Array(6).fill("playing"));
    link.isCut = false;
    await until(() => rooms.every(({ id, stats }) => stats.rollbacks === Number(own.includes(id))));
    await progress();
    const { stored, asked } = await settle();
    assert.equal(stored, asked);
  });

  test("plays on while Redis is killed for 10 s, and rebuilds it when it comes back empty", async (t) => {
    const { redis, nodes } = await startCluster(t, thrice(till));
    const { rooms, progress, settle } = await startCounting(t, nodes);
    const owners = await Promise.all(nodes.map((node) => node.ownRooms()));
    const playOn = () => {
      const before = rooms.map(({ state }) => state.ticks);
      return until(() => rooms.every(({ state }, i) => state.ticks > before[i] + 5));
    };
    const expectNoChange = async () => {
      await together(nodes);
      await progress();
      assert.deepEqual(rooms.map(({ stats }) => stats.resumes), Array(6).fill(0));
      for (const [i, node] of nodes.entries()) {
        assert.deepEqual((await node.ownRooms()).sort(), owners[i].sort());
        assert.equal((await node.rooms()).length, 6);
      }
    };
    await progress();
    await redis.kill();
    await nodes[0].logged(/matches go on/);
    await assert.rejects(enter(t, nodes[0], Till), { reason: "try_again" });
    await sleep(10000);
    await playOn();
    await redis.restart();
    await expectNoChange();
    const { stored, asked } = await settle();
    assert.equal(stored, asked);

    await redis.restart({ empty: true });
    await until(async () => (await redis.command("HLEN", "roomtick:main:cards")) === "7");
    await until(async () => (await redis.command("KEYS", "roomtick:main:image:*")).split("\n").length === 7);
    nodes.push(await startNode(t, redis, [till]));
    await together(nodes);
    assert.equal(nodes[3].url.split("#")[1], nodes[0].url.split("#")[1]);
    assert.deepEqual([(await nodes[3].rooms()).length, await nodes[3].ownRooms()], [7, []]);
    const struck = await chooseVictim(nodes, rooms);
    await nodes[0].crash();
    await until(() => struck.every(({ stats }) => stats.rollbacks === 1));
    await playOn();
    assert.ok(struck.every(({ state }) => state.motto === "done"));
  });
});
