// Chromium on a bad network: a round trip of 100 ms, with loss and blocks from nftables. It runs in
// a network namespace of its own, in which the server and the browser each seem to be behind a NAT.
import assert from "node:assert/strict";
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { networkInterfaces } from "node:os";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

import { binary, startServer } from "../support/server.mjs";

if (!process.argv.includes("--inside")) {
  const again = [process.execPath, ...process.execArgv, process.argv[1], "--inside"];
  if (spawnSync("unshare", ["-rn", "test", "-w", "/dev/net/tun"]).status === 0)
    process.exit(spawnSync("unshare", ["-rn", ...again], { stdio: "inherit" }).status ?? 1);
  console.log("skipped: this needs network namespaces and /dev/net/tun");
  process.exit(0);
}
assert.deepEqual(Object.keys(networkInterfaces()), [], "this must run in a new namespace");

const { after, afterEach, test } = await import("node:test");
const { buildPage, joinInBrowser, metric, startWebrtcBrowser } = await import("./player.mjs");

const run = (program, input) => execFileSync(program, [program === "ip" ? "-b" : "-f", "-"], { input });
const mirror = spawn(join(dirname(binary), "tests/rtc/rtc_mirror"), ["far", "50"]);
await once(mirror.stdout, "data");
run(
  "ip",
  `link set lo up
  link set far up
  address add 10.9.0.1/24 dev far
  address add 10.9.0.3/24 dev far
  address add fd09::1/64 dev far nodad
  route add default dev far
  route add ::/0 dev far`,
);

/** Drops each packet that matches, as it arrives from afar in either direction. */
const drop = (...matches) =>
  run(
    "nft",
    `flush ruleset
    table inet bad { chain arriving {
      type filter hook input priority 0
      ${matches.map((match) => `iifname far ${match} drop`).join("\n")}
    }; }`,
  );
const lossy = "numgen random mod 100 < 5";
const udp = "meta l4proto udp";

const echo = await buildPage();
const started = await startServer([echo.built, "--host", "::", "--workers", 3]);
const server = { ...started, origin: `http://127.0.0.1:${started.port}` };
const far = `http://10.9.0.2:${server.port}`;
const browser = await startWebrtcBrowser(["--host-resolver-rules=MAP game.test* 10.9.0.2"]);
afterEach(() => drop());
after(() => Promise.all([browser.close(), server.stop(), mirror.stdin.end()]));

const bounded = { timeout: 60000 };
const transports = ({ carriers }) => carriers.map(({ transport }) => transport);
const p99 = (values) => values.sort((a, b) => a - b)[Math.floor(values.length * 0.99)];

test("with 5% loss, the p99 gap between updates is at most half of WebSocket's", async (t) => {
  const players = [
    await joinInBrowser(t, browser, far),
    await joinInBrowser(t, browser, far, { webrtc: false }),
  ];
  drop(lossy);
  await players[0].on("webrtc");
  for (const { page } of players) await page.evaluate(() => (window.notes.gapsMs = []));
  await sleep(60000);
  const [webrtc, websocket] = await Promise.all(players.map((player) => player.finish()));
  for (const [name, { gapsMs, delayMs, corrections }] of Object.entries({ webrtc, websocket }))
    t.diagnostic(
      `${name}: p99 ${p99(gapsMs).toFixed(0)} ms, longest ${gapsMs.at(-1).toFixed(0)} ms of ` +
        `${gapsMs.length} gaps; picture delay ${delayMs.toFixed(0)} ms; ${corrections} corrections`,
    );
  assert.deepEqual(transports(webrtc), ["websocket", "webrtc"]);
  assert.ok(p99(webrtc.gapsMs) <= p99(websocket.gapsMs) / 2);
});

test("with 5% loss, large messages pass each way without a fallback", async (t) => {
  const player = await joinInBrowser(t, browser, far);
  await player.on("webrtc");
  drop(lossy);
  const tookMs = await player.page.evaluate(async () => {
    const startMs = performance.now();
    window.notes.gapsMs = [];
    for (let i = 0; i < 3; i++) await window.room.request("Large", { data: new Uint8Array(200000) });
    return performance.now() - startMs;
  });
  const notes = await player.finish();
  t.diagnostic(
    `200 KB there and back in ${(tookMs / 3).toFixed(0)} ms; ` +
      `p99 gap ${p99(notes.gapsMs).toFixed(0)} ms, longest ${notes.gapsMs.at(-1).toFixed(0)} ms`,
  );
  assert.deepEqual(transports(notes), ["websocket", "webrtc"]);
});

test("with UDP blocked from the start, play goes on, and moves once it is open", async (t) => {
  drop(udp);
  const player = await joinInBrowser(t, browser, far);
  await player.hears(440);
  assert.deepEqual(transports(await player.notes()), ["websocket"]);
  drop();
  await player.on("webrtc");
  assert.deepEqual((await player.finish()).statuses, []);
});

for (const [what, match, count] of [
  ["both ways", udp, 280],
  ["to the server", `udp dport ${server.port}`, 80],
  ["from the server", `udp sport ${server.port}`, 80],
])
  test(`with UDP blocked ${what} in mid-match, play goes on, and moves back`, async (t) => {
    const player = await joinInBrowser(t, browser, far);
    await player.on("webrtc");
    await player.hears(40);
    const fallbacks = await metric(server, "webrtc_fallbacks_total");
    drop(match);
    const blockedMs = Date.now();
    await player.on("websocket");
    await player.hears(count);
    drop();
    await player.on("webrtc");
    const notes = await player.finish();
    const [joined, moved, fell] = notes.carriers.map(({ ms }) => ms);
    t.diagnostic(
      `on WebRTC ${moved - joined} ms after the join; back on WebSocket ${fell - blockedMs} ms ` +
        `after the block; longest gap ${notes.longestGapMs} ms`,
    );
    assert.deepEqual(transports(notes), ["websocket", "webrtc", "websocket", "webrtc"]);
    assert.deepEqual([notes.statuses, notes.resumes], [[], 0]);
    assert.equal(await metric(server, "webrtc_fallbacks_total"), fallbacks + 1);
  });

test("a path that passes only small datagrams loses no large message", bounded, async (t) => {
  const player = await joinInBrowser(t, browser, far);
  await player.on("webrtc");
  drop("udp length > 1000");
  const size = await player.page.evaluate(async () => {
    const { data } = await window.room.request("Large", { data: new Uint8Array(20000) });
    return data.length;
  });
  assert.equal(size, 20000);
  assert.deepEqual((await player.finish()).statuses, []);
});

for (const host of ["game.test", "[fd09::2]", "10.9.0.3", "localhost"])
  test(`a page at ${host} gets WebRTC`, async (t) => {
    const player = await joinInBrowser(t, browser, `http://${host}:${server.port}`);
    await player.on("webrtc");
    await player.hears(10);
    await player.finish();
  });
