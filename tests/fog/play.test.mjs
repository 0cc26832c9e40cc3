// Fog as people play it: real tabs on a real server.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { fingersOn, newTab, startBrowser } from "../support/browser.mjs";
import { binary, startServer } from "../support/server.mjs";

const timeout = 280_000;
const ticksPerSecond = 30;

/** Runs in a tab. */
function countTones() {
  const { start } = OscillatorNode.prototype;
  window.tones = 0;
  OscillatorNode.prototype.start = function (...when) {
    window.tones++;
    start.apply(this, when);
  };
}

/** Runs in a tab. Gets ready, and resolves after the first frame of the match. */
async function timeTheStart() {
  const { room } = window;
  const { frameMs } = window;
  window.frameMs = 16;
  await new Promise((resolve) => room.onFrame(resolve));
  const newestTick = room.tick + room.stats.delayMs * 0.03;
  const readyMs = performance.now();
  const stages = new Set();
  room.onChange("Lobby", ({ stage }) => stages.add(stage));
  document.getElementById("ready").click();
  const screen = await new Promise((resolve) =>
    room.onFrame(() => stages.has("playing") && resolve(document.body.dataset.screen)),
  );
  const { start_tick } = room.entities.Lobby[0];
  const ms = performance.now() - readyMs;
  window.frameMs = frameMs;
  return { ms, ticks: start_tick - newestTick, stages: [...stages], screen };
}

const screenIs = (page, screen) =>
  page.waitForFunction((name) => document.body.dataset.screen === name, screen);
const figureOf = (page) => page.evaluate(() => window.room.mine("Figure"));

test("Fog", { timeout }, async (t) => {
  const server = await startServer(["fog", "--set", "fog.tempo=20", "--set", "fog.generators=1"]);
  t.after(() => server.stop());
  const browser = await startBrowser();
  t.after(() => browser.close());
  const errors = [];
  const openTab = async (name, { prepare = () => {}, ...device } = {}) => {
    const page = await newTab(browser, errors, { width: 360, height: 280, frameMs: 250, ...device });
    await page.addInitScript(countTones);
    await prepare(page);
    await page.goto(`${server.origin}/games/fog/?${new URLSearchParams({ name })}`);
    return page;
  };
  const host = await openTab("Host, whose name is very long");
  let friend;

  await t.test("the lobby fits windows of any width", async () => {
    await host.locator("#members .bot").first().waitFor();
    for (const width of [1100, 920, 900, 821, 820, 360]) {
      await host.setViewportSize({ width, height: 280 });
      const spills = (part) => part.scrollWidth > part.clientWidth;
      for (const part of ["#lobby", "#lobby header", "#company", "#wardrobe"])
        assert.equal(await host.locator(part).evaluate(spills), false, `${part} at ${width} px`);
    }
  });

  await t.test("a friend joins a private room by its code, and arrives with a sound", async () => {
    await host.click("#host");
    const code = await host.locator("#code:visible").textContent();
    await host.click("#swap");
    await host.getByText("You are the killer").waitFor();
    const tones = await host.evaluate(() => window.tones);
    const requests = [];
    host.on("request", (request) => requests.push(request.url()));

    friend = await openTab("<img src=x>", { hasTouch: true, isMobile: true });
    await friend.fill("#typed", "2222-2222");
    await friend.keyboard.press("Enter");
    await friend.locator("#banner div").waitFor();
    await friend.fill("#typed", code);
    await friend.keyboard.press("Enter");
    await friend.locator("#members").getByText("Host").waitFor();
    await host.locator("#members").getByText("<img src=x>").waitFor();
    assert.ok((await host.evaluate(() => window.tones)) > tones);
    assert.equal(await host.locator("img").count(), 0);
    assert.deepEqual(requests, []);
  });

  await t.test("at 150 ms, everyone has loaded when the countdown ends", async (t) => {
    await friend.click("[name='Item torch']");
    await friend.click("[name='Offering red_thread']");
    await friend.click("#ready");
    await host.locator("#members .ready").waitFor();
    await host.evaluate(() => (window.room.conditions = { rttMs: 150 }));
    await host.waitForFunction(() => window.room.stats.rttMs > 140);
    const { ms, ticks, stages, screen } = await host.evaluate(timeTheStart);
    t.diagnostic(`${ms.toFixed(0)} ms from the last ready to the first playable frame`);
    assert.deepEqual(stages, ["countdown", "playing"], "nobody was still loading at the end");
    assert.equal(screen, "match");
    assert.ok(ticks >= 5 * ticksPerSecond, `${ticks} ticks`);
    assert.match(await host.locator("#offerings").textContent(), /Red thread/);
    await screenIs(friend, "match");
    const startOf = (page) => page.evaluate(() => window.room.entities.Lobby[0].start_tick);
    assert.equal(await startOf(friend), await startOf(host));
  });

  await t.test("keys move and act, and a reloaded page is back in the match", async () => {
    await friend.reload();
    await screenIs(friend, "match");
    assert.equal((await figureOf(friend)).item, "torch");
    await friend.keyboard.down("KeyC");
    await friend.waitForFunction(() => window.room.mine("Figure").gait === "crouching");
    await friend.keyboard.up("KeyC");
    await host.keyboard.down("KeyD");
    await host.waitForFunction(() => window.room.mine("Figure").gait === "walking");
    await host.keyboard.up("KeyD");
    await host.keyboard.press("KeyJ");
    await host.waitForFunction(() => window.room.mine("Figure").recovery > 0);
  });

  await t.test("a drag walks, a longer one runs, and another finger crouches", async () => {
    const gaitIs = (gait) =>
      friend.waitForFunction((gait) => window.room.mine("Figure").gait === gait, gait);
    const touch = await fingersOn(friend);
    await touch.down(150, 120);
    await touch.move(0, 180, 120);
    await gaitIs("walking");
    await touch.move(0, 70, 120);
    await gaitIs("running");
    const { x, y, width, height } = await friend.locator("#crouch").boundingBox();
    await touch.down(x + width / 2, y + height / 2);
    await gaitIs("crouching");
    await touch.lift();
    await gaitIs("still");
  });

  await t.test("the operator exports seven documents", async () => {
    const folder = join(server.data, "export");
    const id = await host.evaluate(() => window.room.id);
    execFileSync(binary, ["admin", "export", `${id}`, folder, "--data", server.data]);
    const names = readdirSync(folder).sort();
    const kinds = names.map((name) => /^\d{13}_[0-9a-f]{16}\.(\w+)\.json$/.exec(name)[1]);
    assert.deepEqual(kinds, ["gameplay", ...[0, 1, 2, 3, 4].map((n) => `player_${n}`), "setup"]);
    const documents = names.map((name) => JSON.parse(readFileSync(join(folder, name), "utf8")));
    assert.ok(documents.at(-1).offerings.includes("red_thread"));
  });

  // Meanwhile the bots get out, past a killer who stands still.
  await friend.evaluate(() => window.room.leave());
  await friend.close();

  await t.test("two who queue are matched with bots, on the sides that they chose", async () => {
    const tabs = [];
    for (const side of ["killer", "survivor"]) {
      const page = await openTab(side);
      await page.click(`#find-${side}`);
      await page.locator("#queue").waitFor();
      tabs.push(page);
    }
    await tabs[0].locator("#members .team-1").getByText("survivor").waitFor();
    await tabs[1].locator("#members .team-0").getByText("killer").waitFor();
    await tabs[1].locator("#members .bot").nth(2).waitFor();
    for (const page of tabs) await page.close();
  });

  await t.test("a page with other content is told to update", async () => {
    const prepare = (page) =>
      page.route("**/main.js", async (route) => {
        const script = await (await route.fetch()).text();
        // Without prediction, or the page would first find that rules.wasm is not its own.
        const body = script
          .replace(/(content: text max 64 server = \\?")\w/, "$1x")
          .replace("predicted:!0", "predicted:!1");
        await route.fulfill({ body, contentType: "text/javascript" });
      });
    const stale = await openTab("Stale", { prepare });
    await stale.getByText("The game has been updated").waitFor();
    assert.equal(errors.splice(0).length, 1);
    await stale.close();
  });

  await t.test("the match ends in a result, and the next can begin", async () => {
    await host.locator("#result").waitFor();
    assert.equal(await host.locator("#scores li").count(), 5);
    assert.match(await host.locator("#scores").textContent(), /escaped/);
    assert.equal(await host.evaluate(() => window.room.stats.desyncs), 0);
    await host.click("#again");
    await screenIs(host, "countdown");
    await host.close();
  });

  assert.deepEqual(errors, []);
  assert.doesNotMatch(server.log(), /was set/);
});
