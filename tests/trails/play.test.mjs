// Trails as people play it: real tabs and a C program, on a real server.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { test } from "node:test";

import { newTab, startBrowser } from "../support/browser.mjs";
import { binary, startServer } from "../support/server.mjs";

const timeout = 120_000;

/** In a form that is the same for all who see the same. */
function describe({ riders, bikes }) {
  const byId = (a, b) => a[0] - b[0];
  return JSON.stringify({ riders: riders.sort(byId), bikes: bikes.sort(byId) });
}

async function openTab(browser, server, query, device = {}) {
  const errors = [];
  const page = await newTab(browser, errors, { width: 320, height: 240, frameMs: 50, ...device });
  await page.goto(`${server.origin}/games/trails/?${new URLSearchParams(query)}`);
  await page.waitForFunction(() => window.room ?? document.querySelector(".rt-notice button"));
  assert.deepEqual(errors, []);
  const { id, seat } = await page.evaluate(() => ({ id: window.room.id, seat: window.room.seat }));
  return { page, errors, room: id, seat };
}

/** Runs in a tab. Notes what it sees at each change, as the C client does. */
function recordViews() {
  const { room } = window;
  const record = () =>
    window.views.push({
      riders: room.entities.Rider.map(({ id, owner, score, best }) => [id, owner, score, best]),
      bikes: room.entities.Bike.map(({ id, owner, trail }) => [
        id,
        owner,
        trail.map(({ x, y, odometer }) => [x, y, odometer]),
      ]),
    });
  window.views = [];
  room.onChange("Rider", record);
  room.onChange("Bike", record);
}

/** Runs in a tab. */
function isRidingStraight() {
  const bike = window.room.mine("Bike");
  return bike?.odometer > 0 && bike.trail.length === 1;
}

function startNative(server, room) {
  const child = spawn(join(dirname(binary), "tests/trails_client"), [server.url, "C", `${room}`], {
    stdio: ["ignore", "pipe", "inherit"],
  });
  const native = { child, seen: new Set(), exited: once(child, "exit") };
  const lines = createInterface(child.stdout).on("line", (line) => {
    native.latest = JSON.parse(line);
    native.seen.add(describe(native.latest));
  });
  native.joined = Promise.race([once(lines, "line"), native.exited]);
  return native;
}

test("Trails", { timeout }, async (t) => {
  const options = ["trails.bots=4", "trails.size=255", "trails.countdown_s=0"];
  const server = await startServer(["trails", ...options.flatMap((option) => ["--set", option])]);
  t.after(() => server.stop());
  const browser = await startBrowser();
  t.after(() => browser.close());

  const desktop = await openTab(browser, server, { name: "Keys" });
  const { room } = desktop;
  const phone = await openTab(browser, server, { name: "Thumbs", room }, { hasTouch: true });
  const tabs = [desktop, phone];

  await t.test("two tabs over WebSocket and a C client over UDP agree on one room", async (t) => {
    const native = startNative(server, room);
    t.after(() => native.child.kill());
    await native.joined;
    assert.deepEqual([phone.room, native.latest.room, native.latest.udp], [room, room, true]);
    const seats = [desktop.seat, phone.seat, native.latest.seat];
    assert.equal(new Set(seats).size, 3);

    desktop.swerve = async () => {
      await desktop.page.keyboard.press("a");
      await desktop.page.keyboard.press("ArrowRight");
    };
    phone.swerve = async () => {
      await phone.page.touchscreen.tap(140, 110);
      await phone.page.touchscreen.tap(180, 110);
    };
    for (const tab of tabs) {
      tab.seen = new Set();
      await tab.page.evaluate(recordViews);
    }

    // Each sees its own bike a little early, so they are not compared at one instant. They play on
    // until, for each of the three, all have seen the same five states that show its two turns
    // and a score.
    let agreed = [];
    const hasSwerved = (seat) => (view) =>
      view.bikes.some(([, owner, corners]) => owner === seat && corners.length >= 3) &&
      view.riders.some(([, owner, score]) => owner === seat && score > 0);
    while (seats.some((seat) => agreed.filter(hasSwerved(seat)).length < 5)) {
      assert.equal(native.child.exitCode, null, "the C client has ended");
      for (const { page, swerve, seen } of tabs) {
        if (await page.evaluate(isRidingStraight)) await swerve();
        await page.evaluate(() => new Promise(requestAnimationFrame));
        for (const view of await page.evaluate(() => window.views.splice(0)))
          seen.add(describe(view));
      }
      agreed = [...native.seen]
        .filter((view) => tabs.every(({ seen }) => seen.has(view)))
        .map((view) => JSON.parse(view));
    }
    assert.equal(agreed.at(-1).riders.length, 4, "three people and the one bot that is left");

    for (const { page } of tabs) {
      await page.waitForFunction(() => window.room.stats.hashesChecked > 0);
      const stats = await page.evaluate(() => window.room.stats);
      assert.equal(stats.desyncs, 0);
      assert.ok(stats.predictedTicks > 0);
    }
    while (native.latest.hashesChecked === 0) await once(native.child.stdout, "data");
    assert.equal(native.latest.desyncs, 0);
    native.child.kill();
    assert.deepEqual(await native.exited, [0, null]);
  });

  await t.test("a typed name reaches the other tab as text, cut between characters", async () => {
    await desktop.page.fill("#name", " <img src=x>ad🏍🏍🏍");
    await desktop.page.keyboard.press("Enter");
    await phone.page.locator("#scores").getByText("<img src=x>ad🏍🏍", { exact: true }).waitFor();
    assert.equal(await phone.page.locator("img").count(), 0);
  });

  await t.test("a spectator sees the scores and has no rider", async () => {
    const watcher = await openTab(browser, server, { room, spectate: "" });
    tabs.push(watcher);
    await watcher.page.locator("#scores").getByText("Thumbs").waitFor();
    assert.equal(await watcher.page.evaluate(() => window.room.mine("Rider")), undefined);
    assert.equal(await watcher.page.isVisible("#name"), false);
  });

  assert.deepEqual(tabs.flatMap(({ errors }) => errors), []);
  assert.doesNotMatch(server.log(), /was set/);
});
