import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { fingersOn, newTab, startBrowser } from "../support/browser.mjs";
import { startServer } from "../support/server.mjs";

let server, browser;
before(async () => {
  server = await startServer(["orbit"]);
  browser = await startBrowser();
});
after(async () => {
  await browser?.close();
  await server?.stop();
});

async function open(query) {
  const errors = [];
  const tab = { width: 480, height: 440, deviceScaleFactor: 0.25, frameMs: 200, hasTouch: true };
  const page = await newTab(browser, errors, tab);
  page.on("console", (line) => line.type() === "error" && errors.push(line.text()));
  await page.goto(`${server.origin}/games/orbit/?${query}`);
  await page.waitForSelector("#gauges", { state: "visible" });
  return { page, errors };
}

test("a tab flies and fires with prediction, and changes mode", async () => {
  const name = "<img src=x>";
  const { page, errors } = await open(`bots=false&name=${encodeURIComponent(name)}`);
  assert.equal(await page.textContent("#scores .own td"), name);
  assert.equal(await page.locator("img").count(), 0);
  assert.equal(await page.textContent("#hull output"), "120");
  assert.equal(await page.textContent("#bases .rebels output"), "400");

  await page.keyboard.down("KeyW");
  await page.waitForFunction(() => globalThis.room.mine("Ship").throttle > 0.99);
  await page.keyboard.down("ArrowUp");
  await page.waitForFunction(() => globalThis.room.mine("Ship").pitch_rate > 0.5);
  await page.keyboard.up("ArrowUp");
  await page.mouse.move(460, 220);
  await page.waitForFunction(() => globalThis.room.mine("Ship").yaw_rate < -0.5);

  // A predicted shot has an id from 2^31 up, until the server's own takes its place.
  await page.evaluate(() => {
    const { room } = globalThis;
    globalThis.predicted = [];
    room.onSpawn("Shot", (shot) => shot.id >= 2 ** 31 && globalThis.predicted.push(shot));
  });
  await page.mouse.down();
  await page.waitForFunction(() => globalThis.predicted.some((shot) => shot.id < 2 ** 31));
  await page.mouse.up();

  const touch = await fingersOn(page);
  await touch.down(380, 220);
  await touch.move(0, 300, 220);
  await page.waitForFunction(() => globalThis.room.mine("Ship").yaw_rate > 0.5);
  await touch.lift();

  await page.waitForFunction(() => globalThis.room.stats.hashesChecked > 2);
  const stats = await page.evaluate(() => ({ ...globalThis.room.stats }));
  assert.ok(stats.predictedTicks > 0);
  assert.equal(stats.desyncs, 0);

  await page.click("#free_for_all");
  await page.waitForSelector("#free_for_all[aria-pressed=true]");
  await page.click("#bots");
  await page.waitForSelector("#scores tbody tr:nth-child(8)", { state: "attached" });
  await page.waitForFunction(() => globalThis.room.entities.Shot.length > 0);
  assert.ok(await page.isHidden("#bases"));
  assert.deepEqual(errors, []);
  assert.doesNotMatch(server.log(), /clamped|mended/);
  await page.close();
});
