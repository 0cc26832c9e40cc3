// One mishap after another befalls a cluster, each before the last is over. SEED picks them.
import assert from "node:assert/strict";
import { setMaxListeners } from "node:events";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

import { enter, library, startCounters, until } from "../survive/stage.mjs";
import { Till, startCluster, startCounting, startNode, thrice, till, together } from "./cluster.mjs";

const games = [till, library("relay"), "--workers", 2];
let seed = Number(process.env.SEED ?? 1);
const draw = (count) => Math.floor(((seed = (seed * 48271) % 2147483647) / 2147483647) * 1e6) % count;
setMaxListeners(0, process);

test(`nobody is dropped, and each write is stored once (SEED=${seed})`, async (t) => {
  const { redis, nodes } = await startCluster(t, thrice(...games));
  const everyNode = [...nodes];
  const { rooms, progress, settle } = await startCounting(t, nodes);
  const counters = await startCounters(t, nodes[0].url, 32);
  const replace = async (node, end) => {
    nodes.splice(nodes.indexOf(node), 1);
    await end();
    nodes.push(await startNode(t, redis, games));
    everyNode.push(nodes.at(-1));
  };
  const mishaps = {
    crash: (node) => replace(node, node.crash),
    "supervisor's crash": (node) => replace(node, () => node.stop("SIGKILL")),
    stop: (node) => replace(node, async () => assert.equal(await node.stop(), 0, node.log())),
    "worker's crash": (node) => node.kill(1 + draw(2)),
    async drain(node) {
      await node.tryAdmin("drain");
      await node.admin("undrain");
    },
    async pause(node) {
      node.signal("SIGSTOP");
      await sleep(500 + draw(4000));
      node.signal("SIGCONT");
    },
    "Redis's restart": () => redis.restart(),
    async "Redis's pause"() {
      redis.pause();
      await sleep(draw(4000));
      redis.resume();
    },
    async visit(node) {
      const room = await enter(t, node, Till, { options: { colour: 1 } }).catch((error) => assert.equal(error.reason, "try_again"));
      void room?.leave();
    },
  };
  const story = [];
  try {
    for (let turn = 0; turn < 30; turn++) {
      const name = Object.keys(mishaps)[draw(Object.keys(mishaps).length)];
      const node = nodes[draw(3)];
      story.push(`${name} ${everyNode.indexOf(node)}`);
      await mishaps[name](node);
      await (turn % 3 === 2 ? Promise.all([progress(), counters.settle()]) : sleep(draw(600)));
    }
    await together(nodes);
    const { stored, asked } = await settle();
    assert.equal(stored, asked);
    assert.deepEqual((await counters.settle()).clients.filter(({ closed, desyncs }) => closed || desyncs), []);
    await until(async () => {
      const owned = (await Promise.all(nodes.map((node) => node.ownRooms()))).flat().sort().join();
      const lists = await Promise.all(nodes.map((node) => node.rooms()));
      return lists.every((list) => list.map(({ id }) => id).sort().join() === owned);
    });
  } catch (error) {
    console.log(story.join(", "), rooms.map(({ id, status, state }) => [id, status, state.asked, state.answered]));
    everyNode.forEach((node, index) => console.log(`node ${index}:\n${node.log()}`));
    throw error;
  }
});
