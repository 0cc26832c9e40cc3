// Trails' own page plays a replay in Chromium, under the controls.
import assert from "node:assert/strict";
import { test } from "node:test";

import { newTab, startBrowser } from "../support/browser.mjs";
import { built, record, replay, serveReplay } from "./replays.mjs";

test("a replay is paused, sought, slowed and seen as a player", { timeout: 120000 }, async (t) => {
  const file = record(built("games/trails/trails.so"), 900, 2);
  const theatre = await serveReplay(file);
  t.after(theatre.stop);
  const browser = await startBrowser();
  t.after(() => browser.close());
  const errors = [];
  const page = await newTab(browser, errors, { width: 400, height: 300 });
  await page.goto(theatre.origin);
  await page.waitForFunction(() => frames[0].room?.entities.Bike.length > 0);

  await page.keyboard.press("k");
  await page.getByRole("button", { name: "Play" }).waitFor();
  await page.getByLabel("Tick").fill("600");
  const { entities, seats } = JSON.parse(replay(file, "--tick", "600").stdout);
  const { seat } = seats.find(({ name }) => name === "<i>Player 2");
  const showsThatTick = (bikes) =>
    bikes.every(
      ({ id, odometer }) => Math.abs(frames[0].room?.get("Bike", id)?.odometer - odometer) < 1,
    );
  await page.waitForFunction(showsThatTick, entities.Bike);

  await page.getByLabel("Whose view").selectOption({ label: "<i>Player 2" });
  await page.waitForFunction((own) => frames[0].room?.seat === own, seat);
  await page.waitForFunction(showsThatTick, entities.Bike);

  await page.getByLabel("Speed").selectOption("0.25");
  await page.getByRole("button", { name: "Play" }).click();
  await page.waitForFunction(() => document.getElementById("seek").valueAsNumber > 605);
  await page.getByLabel("Speed").selectOption("8");
  await page.getByText("tick 900").waitFor();
  const stats = await page.evaluate(() => frames[0].room.stats);
  assert.deepEqual([stats.predictedTicks, stats.desyncs, errors], [0, 0, []]);
});
