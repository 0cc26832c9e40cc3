// `roomtick sim`: its crashes and moves, its check of determinism, and its storms.
import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";

import { root } from "../support/server.mjs";
import { library, roomtick, run } from "./stage.mjs";

for (const [game, pattern] of [
  ["uses_rand", /the rules call rand,[^]*tick \d+: State\.total is \d+, and \d+ the second time/],
  ["uses_time", /the rules call time,/],
  ["uses_global", /tick \d+: State\.total is 1, and 2 the second time/],
  ["saves_too_little", /tick \d+: State\.total is \d+, and \d+ the second time/],
]) {
  test(`${game} is found out`, async () => {
    const { status, stderr } = await roomtick("sim", library(game), "--seconds", 1);
    assert.equal(status, 1);
    assert.match(stderr, pattern);
  });
}

test("rules that call exit do not pass for good", async () => {
  const { status, stderr } = await roomtick("sim", library("uses_exit"));
  assert.deepEqual([status, stderr], ["SIGABRT", "roomtick: the rules called exit\n"]);
});

for (const game of ["relay", "relay_world", "uses_pointers"]) {
  test(`${game} loses nothing to crashes and moves, and one seed gives one run`, async () => {
    const flags = ["--clients", 20, "--seconds", 10, "--crashes", 4, "--moves", 3, "--net", "rtt=60,jitter=20,loss=10", "--json"];
    const runs = [];
    for (const [seed, transport] of [[1, "udp"], [1, "udp"], [2, "udp"], [3, "ws"]]) {
      const { status, stdout, stderr } = await roomtick("sim", library(game), "--seed", seed, "--transport", transport, ...flags);
      const summary = JSON.parse(stdout);
      assert.deepEqual(summary, { ...summary, joined: 20, dropped: 0, messages_lost: 0, messages_repeated: 0 }, stderr);
      assert.ok(status === 0 && summary.crashes >= 2 && summary.moves >= 2 && summary.resumed >= 20, stdout);
      assert.ok(summary.messages_sent >= 40 && (game === "uses_pointers" || summary.messages_received >= 30), stdout);
      runs.push(stdout);
    }
    assert.equal(runs[0], runs[1]);
    assert.notEqual(runs[0], runs[2]);
  });
}

const storm = async (...args) => {
  const { status, stdout, stderr } = await roomtick("sim", ...args, "--json");
  return { status, stderr, games: stdout.trim().split("\n").map(JSON.parse) };
};

test("every bundled game weathers a few storms, as do owned entities and a world without a tick", async () => {
  const short = ["--seconds", 3, "--clients", 4, "--seed", 2, "--storm"];
  const runs = await Promise.all([storm(...short, 2), ...[join(root, "examples/cursors"), library("relay_world")].map((game) => storm(game, ...short, 10))]);
  for (const { status, stderr } of runs) assert.deepEqual({ status, stderr }, { status: 0, stderr: "" });
  const games = runs.flatMap((one) => one.games);
  assert.deepEqual(games.map(({ game }) => game), ["arena", "fog", "orbit", "quest", "squadron", "trails", "cursors", "relay"]);
  for (const count of ["resumed", "crashes", "moves", "reloads", "restarts", "partitions", "takeovers", "hashes_checked", "messages"])
    assert.ok(games.some((game) => game[count] > 0), count);
});

test("a storm runs the same alone as in a series", async () => {
  const hashOf = async (seed, count) => BigInt(`0x${(await storm(library("relay"), "--seed", seed, "--storm", count)).games[0].state_hash}`);
  const [both, first, second] = await Promise.all([hashOf(7, 2), hashOf(7, 1), hashOf(8, 1)]);
  assert.ok(first !== second && both === BigInt.asUintN(64, first + second));
});

test("a storm outlives rules that crash, and prints the command that repeats each failure", async () => {
  const { status, stderr, games } = await storm(library("trap"), "--options", "place=join, table=3", "--storm", 2, "--seed", 5);
  assert.deepEqual([status, games[0].failed_seeds], [1, [5, 6]]);
  const [, command] = /trap, seed 6: the simulation .*\n +roomtick (.*--seed 6)\n/.exec(stderr);
  const again = await run("sh", ["-c", `"$ROOMTICK" ${command}`]);
  assert.notEqual(again.status, 0);
  assert.match(again.stderr, /^ +0\.000 +bot 1 \w+/);
});

test("a storm finds rules that save too little, and does not pass over wrong flags", async () => {
  assert.match((await storm(library("saves_too_little"), "--storm", 1)).stderr, /seed 1: the rules depend on more/);
  const unseated = await storm(library("relay"), "--storm", 2, "--options", "colour=red");
  assert.ok(unseated.status === 1 && /nobody got a seat: .*colour/.test(unseated.stderr), unseated.stderr);
  const { status, stderr } = await roomtick("sim", "arena", "--storm", 5, "--net", "loss=5");
  assert.deepEqual([status, stderr], [2, "roomtick: leave out --net: with --storm, each seed picks its own\n"]);
});
