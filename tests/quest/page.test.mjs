// Quest's page in Chromium, on a small map without scenery.
import assert from "node:assert/strict";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";

import { newTab, startBrowser } from "../support/browser.mjs";
import { startServer } from "../support/server.mjs";

const width = 57;
const tile = (x, y) => y * width + x;
const map = {
  ...{ width, height: 25, tilesize: 16, collisions: [tile(4, 5)] },
  ...{ roamingAreas: [], chestAreas: [], staticChests: [] },
  checkpoints: [{ id: 1, x: 5, y: 5, w: 1, h: 1, s: 1 }],
  doors: [{ x: 5, y: 4, tx: 45, ty: 20, to: "u", p: 0 }],
  staticEntities: { [tile(5, 7)]: "sword2", [tile(8, 8)]: "rat", [tile(46, 20)]: "boss" },
};
const folder = mkdtempSync(join(tmpdir(), "roomtick-"));
writeFileSync(join(folder, "map.json"), JSON.stringify(map));

const server = await startServer(["quest", "--set", `quest.map=${join(folder, "map.json")}`]);
const browser = await startBrowser();
after(async () => {
  await Promise.all([browser.close(), server.stop()]);
  rmSync(folder, { recursive: true });
});

const errors = [];
const page = await newTab(browser, errors, { width: 640, height: 400 });

const button = (name) => page.getByRole("button", { name });
const panel = page.getByLabel("Your hero");
const standsAt = (x, y) =>
  page.waitForFunction(
    ([x, y]) => window.room.mine("Hero").at.x === x && window.room.mine("Hero").at.y === y,
    [x, y],
  );

test("a newcomer walks, takes a sword and slays a rat", async () => {
  await page.goto(`${server.origin}/games/quest/`);
  await page.getByLabel("Your name").fill("<i>Ada</i>");
  await button("Play").click();
  await panel.getByText("Wooden sword").waitFor();
  await standsAt(5, 5);

  await page.keyboard.press("ArrowDown");
  await standsAt(5, 6);
  await page.keyboard.press("ArrowDown");
  await panel.getByText("Steel sword").waitFor();
  await page.keyboard.press("Space");
  await page.getByRole("log").getByText("Slain: Rat").waitFor();
  await panel.getByText("1 slain").waitFor();

  await page.mouse.click(600, 200);
  await page.waitForFunction(() => window.room.mine("Hero").at.x > 12);
});

test("markup in a name and in chat stays text", async () => {
  const text = `<img src=x onerror="window.hurt=1"> &amp;`;
  await page.keyboard.press("Enter");
  await page.keyboard.insertText(text);
  await page.keyboard.press("Enter");
  assert.equal(await page.textContent("#log .said"), `<i>Ada</i> ${text}`);
  assert.equal(await page.locator("#log :is(img, i), #hero i").count(), 0);
});

test("progress outlasts a reload, and a move to another world", async () => {
  await page.reload();
  await panel.getByText("Steel sword").waitFor();
  const first = await page.evaluate(() => window.room.id);

  await page.getByText("1 here · 1 in all").click();
  await button("Open a new world").click();
  await button("Play").click();
  await panel.getByText("Steel sword").waitFor();
  await panel.getByText("1 slain").waitFor();
  assert.notEqual(await page.evaluate(() => window.room.id), first);
});

test("through a door the warlord kills the hero, who rises at the checkpoint", async () => {
  await standsAt(5, 5);
  await page.keyboard.press("ArrowUp");
  await page.getByRole("heading", { name: "You have fallen" }).waitFor();
  await button("Rise again").click();
  await standsAt(5, 5);
  await panel.getByText("80 / 80").waitFor();
  assert.deepEqual(errors, []);
});
