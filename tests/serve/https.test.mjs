import assert from "node:assert/strict";
import { test } from "node:test";

import { startBrowser } from "../support/browser.mjs";
import { freePort, needsNginx, startNginx } from "../survive/nginx.mjs";
import { serve } from "../survive/stage.mjs";

test("behind the shipped nginx configuration, Chromium plays over HTTPS and wss://", needsNginx, async (t) => {
  const server = await serve(t, ["trails", "--no-webrtc", "--allow-origin", "https://game.example"]);
  const redirecting = await freePort();
  const origin = await startNginx(t, server, { secure: true, redirecting });
  const plain = await fetch(`http://127.0.0.1:${redirecting}/games/trails/?a=b`, { redirect: "manual" });
  assert.equal(plain.headers.get("location"), "https://127.0.0.1/games/trails/?a=b");

  const browser = await startBrowser();
  t.after(() => browser.close());
  const page = await browser.newPage({ ignoreHTTPSErrors: true, viewport: { width: 480, height: 320 } });
  const sockets = [];
  page.on("websocket", (socket) => sockets.push(socket.url()));
  await page.goto(`${origin}/games/trails?name=Ada`);
  assert.equal(page.url(), `${origin}/games/trails/?name=Ada`);
  await page.waitForFunction(() => window.room?.stats.updates > 10);
  assert.ok(sockets.length > 0 && sockets.every((url) => url.startsWith(`${origin.replace("https", "wss")}/connect`)), `${sockets}`);
  assert.equal((await server.admin("rooms"))[0].players, 1);

  // By this name the same server is another site, which is not allowed.
  await page.goto(`${origin.replace("127.0.0.1", "localhost")}/healthz`);
  const outcomes = await page.evaluate(async (origin) => {
    const read = (url) => fetch(url).then(({ status }) => status, () => "blocked");
    const open = (url) => new Promise((done) => Object.assign(new WebSocket(url), { onopen: () => done("open"), onerror: () => done("blocked") }));
    const tryBoth = async (site) => [await read(`${site}/api/rooms`), await open(`${site.replace("https", "wss")}/connect`)];
    return [await tryBoth(location.origin), await tryBoth(origin)];
  }, origin);
  assert.deepEqual(outcomes, [[200, "open"], ["blocked", "blocked"]]);
});
