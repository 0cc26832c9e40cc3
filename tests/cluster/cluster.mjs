// Nodes on one real Redis, and their players. All end with their test.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";

import { startRedis } from "../support/redis.mjs";
import { loadGame } from "../support/sdk.mjs";
import { binary, root, signalAll } from "../support/server.mjs";
import { enter, serve, until } from "../survive/stage.mjs";

export const till = join(dirname(binary), "tests/cluster/till.so");
export const Till = await loadGame(join(root, "tests/cluster/games/till.schema"));

export async function redisFor(t, settings) {
  // No test cuts the power, and a busy disk would stall it.
  const redis = await startRedis({ appendfsync: "no", ...settings });
  t.after(() => redis.stop());
  return redis;
}

/** One worker unless `args` say otherwise, and a busy machine is not taken for an overloaded node. */
export async function startNode(t, redis, args) {
  const workers = args.includes("--workers") ? [] : ["--workers", 1];
  const node = await serve(t, [...args, ...workers, "--redis", redis.url, "--max-load", 1]);
  const signal = (name) => signalAll(node, name);
  const get = (path) => fetch(node.origin + path);
  return {
    ...node,
    signal,
    rooms: async () => (await get("/api/rooms")).json(),
    ownRooms: async () => (await node.admin("rooms")).map(({ id }) => Number(id)),
    async metric(name) {
      const headers = { authorization: `Bearer ${readFileSync(join(node.data, "admin.token"), "utf8").split("\n")[1]}` };
      const text = await (await fetch(`${node.origin}/metrics`, { headers })).text();
      return Number(new RegExp(`^roomtick_${name} (.*)$`, "m").exec(text)[1]);
    },
    /** Stopped first, so that no process sees another die and saves anything. */
    async crash() {
      signal("SIGSTOP");
      signal("SIGKILL");
      await node.ended;
    },
  };
}

export const together = (nodes) =>
  until(async () => {
    for (const node of nodes)
      if ((await node.metric("cluster_nodes")) !== nodes.length || (await node.metric("cluster_cut_off"))) return false;
    return true;
  });

/** Each item of `each` holds one node's arguments. */
export async function startCluster(t, each, settings) {
  const redis = await redisFor(t, settings);
  const nodes = await Promise.all(each.map((args) => startNode(t, redis, args)));
  await together(nodes);
  return { redis, nodes };
}

export const thrice = (...args) => [args, args, args];
export const times = (count, make) => Promise.all(Array.from({ length: count }, (_, index) => make(index)));

export async function ownerOf(nodes, room) {
  for (const node of nodes) if ((await node.ownRooms()).includes(Number(room.id))) return node;
}

/** Six rooms add 1 all the time. `settle` checks that the counter holds each of their asks once. */
export async function startCounting(t, nodes) {
  const rooms = await times(6, (i) => enter(t, nodes[i % nodes.length], Till, { create: "always" }));
  let acknowledged = 0;
  const timer = setInterval(() => {
    for (const room of rooms) {
      if (room.status === "playing") room.send("Count", { amount: 1 });
      acknowledged = Math.max(acknowledged, room.state.total);
    }
  }, 50);
  t.after(() => clearInterval(timer));
  return {
    rooms,
    progress() {
      const before = rooms.map(({ state }) => state.answered);
      return until(() => rooms.every(({ state }, i) => state.answered > before[i] + 2));
    },
    async settle() {
      clearInterval(timer);
      for (const room of rooms) room.send("Motto", { text: "done" });
      await until(() => rooms.every(({ state }) => state.motto === "done" && state.asked === state.answered));
      const asked = rooms.reduce((sum, { state }) => sum + state.asked, 0);
      const reader = await enter(t, nodes.at(-1), Till, { create: "always" });
      reader.send("Count", { amount: 1 });
      await until(() => reader.state.answered);
      assert.deepEqual(rooms.map(({ state }) => state.failures), Array(6).fill(0));
      return { stored: reader.state.total - 1, asked, acknowledged };
    },
  };
}
