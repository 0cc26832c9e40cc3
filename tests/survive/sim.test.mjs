// `roomtick sim`: its crashes and moves, and its check of determinism.
import assert from "node:assert/strict";
import { test } from "node:test";

import { library, roomtick } from "./stage.mjs";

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
