// One directory, one queue and one identity across the nodes.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";

import WebSocket from "ws";

import { connect } from "../support/sdk.mjs";
import { binary } from "../support/server.mjs";
import { Relay, enter, library, roomtick, scratch, until } from "../survive/stage.mjs";
import { Till, ownerOf, redisFor, startCluster, startNode, thrice, till, times, together } from "./cluster.mjs";

const sizes = (rooms) => {
  const counts = new Map();
  for (const { id } of rooms) counts.set(id, (counts.get(id) ?? 0) + 1);
  return [...counts.values()];
};

test("three nodes are one server", async (t) => {
  const { nodes } = await startCluster(t, thrice(till, "--workers", 2));
  const [a, b, c] = nodes;

  await t.test("forty simultaneous joins give ten full rooms, on every node and in every list", async (t) => {
    const rooms = await times(40, (i) => enter(t, nodes[i % 3], Till));
    assert.deepEqual(sizes(rooms), Array(10).fill(4));
    for (const node of nodes) {
      assert.ok((await node.ownRooms()).length > 0);
      await until(async () => (await node.rooms()).filter(({ players }) => players === 4).length === 10);
    }
    rooms[0].send("Motto", { text: "<b>far</b>" });
    for (const node of nodes) await until(async () => (await node.rooms()).some(({ state }) => state.motto === "<b>far</b>"));
    let listed = [];
    t.after(connect(b.origin, { WebSocket }).rooms(Till, (all) => (listed = all)));
    await until(() => listed.length === 10);
    await Promise.all(rooms.map((room) => room.leave()));
    await until(() => listed.length === 0);
  });

  await t.test("the queue matches players of different nodes", async (t) => {
    const rooms = await times(8, (i) => connect(nodes[i % 3].origin, { WebSocket }).queue(Till));
    t.after(() => Promise.all(rooms.map((room) => room.leave())));
    assert.deepEqual(sizes(rooms), [4, 4]);
    assert.equal(new Set(rooms.map(({ player }) => player)).size, 8);
  });

  await t.test("a code, a password, a ticket and a guest's token hold on every node", async (t) => {
    const room = await enter(t, a, Till, { password: "sesame", options: { colour: 7 } });
    for (const node of nodes) {
      await assert.rejects(enter(t, node, Till, { code: room.code, password: "barley" }), { reason: "wrong_password" });
      const friend = await enter(t, node, Till, { code: room.code, password: "sesame" });
      assert.deepEqual([friend.id, friend.options.colour], [room.id, 7]);
    }
    await assert.rejects(enter(t, c, Till, { code: "2222-2222" }), { reason: "unknown_room" });
    let last = room;
    for (const node of nodes) {
      last = await enter(t, node, Till, { ticket: last.ticket });
      assert.deepEqual([last.id, last.seat], [room.id, room.seat]);
    }
    const server = connect(a.origin, { WebSocket });
    const guest = await server.join(Till, { create: "always" });
    const again = await connect(c.origin, { WebSocket, token: server.guestToken }).join(Till, { create: "always" });
    t.after(() => Promise.all([guest.leave(), again.leave()]));
    assert.equal(again.player, guest.player);
    assert.equal(new Set(nodes.map(({ url }) => url.split("#")[1])).size, 1);
    assert.equal(new Set(nodes.map(({ data }) => readFileSync(join(data, "admin.token"), "utf8"))).size, 1);
  });

  await t.test("a ban and its lifting reach every node", async () => {
    const server = connect(a.origin, { WebSocket });
    const room = await server.join(Till, { create: "always" });
    const closed = new Promise((done) => room.onClose(done));
    const owner = await ownerOf(nodes, room);
    const [one, other] = nodes.filter((node) => node !== owner);
    const again = (node) => connect(node.origin, { WebSocket, token: server.guestToken }).join(Till);
    await one.admin("ban", room.player);
    assert.equal(await closed, "banned");
    await assert.rejects(again(other), { reason: "banned" });
    await other.admin("unban", room.player);
    await (await until(() => again(one).catch(() => false))).leave();
  });
});

test("a client is sent to its region, and to a node that runs its game", async (t) => {
  const parlour = join(dirname(binary), "tests/dialects/parlour.so");
  const { nodes } = await startCluster(t, [
    [till, parlour, "--region", "east", "--json-arrays", "parlour:0"],
    [till, parlour, library("relay"), "--region", "West", "--json-arrays", "parlour:0"],
  ]);
  const [east, west] = nodes;
  assert.equal(await ownerOf(nodes, await enter(t, east, Till)), east);
  const far = await enter(t, east, Till, { region: "west" });
  assert.equal(await ownerOf(nodes, far), west);
  assert.equal((await enter(t, west, Till)).id, far.id);
  await assert.rejects(enter(t, east, Till, { region: "north" }), /no server of the game is in that region/);
  const relay = await enter(t, east, Relay);
  assert.equal(await ownerOf(nodes, relay), west);
  assert.equal((await enter(t, east, Relay, { ticket: relay.ticket })).id, relay.id);

  await t.test("a foreign client keeps its connection when its room moves to another node", async (t) => {
    const socket = new WebSocket(`ws://127.0.0.1:${(await east.logged(/json-arrays on port (\d+)/))[1]}`);
    const frames = [];
    socket.on("message", (data) => frames.push(String(data)));
    t.after(() => socket.terminate());
    await until(() => frames.shift() === "go");
    for (const [from, to] of [nodes, [west, east]]) {
      socket.send("[2,1,2]");
      assert.match(await until(() => frames.shift()), /^\[\[2,3,/);
      await to.admin("undrain");
      await until(async () => (await from.admin("nodes")).every(({ draining }) => !draining));
      await from.tryAdmin("drain");
      assert.ok((await to.admin("rooms")).some(({ game }) => /parlour/i.test(game)));
    }
    socket.send("[2,1,2]");
    assert.match(await until(() => frames.shift()), /^\[\[2,3,/);
  });
});

test("two clusters share a Redis without meeting", async (t) => {
  const redis = await redisFor(t);
  const other = { url: `${redis.url}/1` };
  const nodes = await Promise.all([startNode(t, redis, [till]), startNode(t, redis, [till, "--cluster", "staging"]), startNode(t, other, [till])]);
  const rooms = await times(3, (i) => enter(t, nodes[i], Till));
  for (const room of rooms) room.send("Count", { amount: 1 });
  for (const [i, node] of nodes.entries()) {
    await together([node]);
    await until(() => rooms[i].state.answered === 1);
    assert.deepEqual([rooms[i].state.total, (await node.rooms()).length], [1, 1]);
  }
  await assert.rejects(enter(t, nodes[1], Till, { ticket: rooms[0].ticket }), { reason: "bad_ticket" });
});

test("a wrong URL or password fails at start, in one line that does not show it", async (t) => {
  const { port } = await redisFor(t, { requirepass: "right-secret" });
  for (const url of [`redis://:wrong-secret@127.0.0.1:${port}`, `redis://127.0.0.1:${port}`, `http://:right-secret@127.0.0.1:${port}`, "redis://:right-secret@"]) {
    const { status, stdout, stderr } = await roomtick("serve", till, "--port", 0, "--data", scratch(t), "--redis", url);
    assert.deepEqual([status, stdout], [1, ""]);
    assert.match(stderr, /^roomtick: .*\n$/);
    assert.doesNotMatch(stderr, /secret/);
  }
});

test("a join and a room's tick cost Redis the same among ten times the rooms", async (t) => {
  const { redis, nodes } = await startCluster(t, thrice(till));
  const calls = async (...names) => {
    const stats = await redis.command("INFO", "commandstats");
    return names.map((name) => Number(new RegExp(`_${name}:calls=(\\d+)`).exec(stats)?.[1] ?? 0));
  };
  // Each beat makes one ZADD, and at most one PUBLISH.
  const usage = async (rooms) => {
    const [scripts, beats, news] = await calls("evalsha", "zadd", "publish");
    return { scripts: scripts - beats, news: news - beats, ticks: rooms.reduce((sum, { state }) => sum + state.ticks, 0) };
  };
  const rooms = [];
  for (const added of [4, 36]) {
    rooms.push(...(await times(added, (i) => enter(t, nodes[i % 3], Till, { create: "always" }))));
    const before = await usage(rooms);
    const { ticks } = rooms[0].state;
    await until(() => rooms[0].state.ticks > ticks + 30);
    const idle = await usage(rooms);
    const eachSecond = (30 * (idle.scripts - before.scripts)) / (idle.ticks - before.ticks);
    assert.ok(eachSecond > 1 && eachSecond < 8, `${eachSecond} for each room-second`);
    await times(3, (i) => enter(t, nodes[i], Till).then((room) => room.leave()));
    const eachJoin = ((await usage(rooms)).news - idle.news) / 3;
    assert.ok(eachJoin < 10, `${eachJoin} for each join`);
  }
});
