// WebRTC between Chromium and a real server, on loopback.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { after, test } from "node:test";

import { binary, startServer } from "../support/server.mjs";
import { buildPage, joinInBrowser, metric, startWebrtcBrowser } from "./player.mjs";

const echo = await buildPage();
const server = await startServer([echo.built, "--workers", 2]);
const browser = await startWebrtcBrowser();
after(() => Promise.all([browser.close(), server.stop()]));

const admin = (...words) =>
  JSON.parse(execFileSync(binary, ["admin", ...words, "--json", "--data", server.data]));

test("a page moves to WebRTC unnoticed, and again after a move and a crash", async (t) => {
  const plain = await joinInBrowser(t, browser, server.origin, { webrtc: false });
  const player = await joinInBrowser(t, browser, server.origin);
  const { page } = player;
  await player.on("webrtc");
  await player.hears(10);
  assert.deepEqual((await player.notes()).statuses, []);
  assert.equal(await metric(server, "webrtc_connections"), 1);
  const { carriers } = await plain.finish();
  assert.deepEqual(
    carriers.map(({ transport }) => transport),
    ["websocket"],
  );

  const overlay = await page.evaluate(() => window.networkOverlay(window.room).textContent);
  assert.match(overlay, /TransportWebRTC/);
  const isEchoed = await page.evaluate(async () => {
    const data = Uint8Array.from({ length: 200000 }, (_, index) => index % 251);
    const reply = await window.room.request("Large", { data });
    return data.every((byte, index) => byte === reply.data[index]);
  });
  assert.ok(isEchoed);

  const room = String(await page.evaluate(() => window.room.id));
  const isBack = (count) => window.room.stats.resumes >= count && window.room.transport === "webrtc";
  const [{ worker }] = admin("move", room);
  await player.wait(isBack, 1);
  await player.hears(5);
  process.kill(admin("workers")[worker - 1].pid, "SIGKILL");
  await player.wait(isBack, 2);
  await player.hears(5);
  assert.equal(await metric(server, "webrtc_connections"), 1);
  await player.finish();
});
