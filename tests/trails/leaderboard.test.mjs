// Trails' leaderboard, from rides on a real server to the panel in Chromium.
import assert from "node:assert/strict";
import { join } from "node:path";
import { after, test } from "node:test";

import WebSocket from "ws";

import { newTab, startBrowser } from "../support/browser.mjs";
import { connect, loadGame } from "../support/sdk.mjs";
import { root, startServer } from "../support/server.mjs";

const Trails = await loadGame(join(root, "games/trails/trails.schema"));
const defaults = ["countdown_s=0", "size=80", "bots=0"].flatMap((it) => ["--set", `trails.${it}`]);
const server = await startServer(["trails", ...defaults]);
const browser = await startBrowser();
after(() => Promise.all([browser.close(), server.stop()]));

const api = async (path) => (await fetch(`${server.origin}/api/${path}`)).json();
const names = ["<img src=x>", "שלום 12", "🏍 Zoë", "d", "e", "f", "g"];

async function rider(t, name, options) {
  const joining = { name, create: "always", options };
  const room = await connect(server.url, { WebSocket }).join(Trails, joining);
  t.after(() => room.leave());
  return room;
}

test("a ride that ends has its score on the board", async (t) => {
  const scores = await Promise.all(
    names.map(async (name) => {
      const room = await rider(t, name, { size: 160 });
      let score;
      room.onMessage("Crash", (crash) => {
        if (crash.rider === room.mine("Rider").id) score = crash.score;
      });
      await new Promise((resolve) => room.onMessage("Ranked", resolve));
      const listed = (await api(`rooms/${room.id}`)).entities.Rider;
      assert.ok(listed.some((each) => each.name === name && !each.robot && "best" in each));
      await room.leave();
      return [name, score];
    }),
  );
  const { rows } = await api("leaderboards/trails/survival");
  assert.deepEqual(new Map(rows.map(({ name, score }) => [name, score])), new Map(scores));
});

test("the panel shows the top as text, and a newcomer among their neighbours", async (t) => {
  const errors = [];
  const page = await newTab(browser, errors, { width: 320, height: 400 });
  t.after(() => page.close());
  // No ride in its small arena beats those in the large, and the earlier of two equals is ahead.
  await page.goto(`${server.origin}/games/trails/?name=Newcomer`);
  await page.waitForSelector("#ranks[aria-expanded=false]");
  await page.keyboard.press("l");
  const panel = page.getByRole("region", { name: "Best rides" });
  await panel.locator("[aria-current]").waitFor();
  const shown = await panel
    .getByRole("listitem")
    .evaluateAll((items) => items.map((item) => [...item.children].map((it) => it.textContent)));
  const { rows } = await api("leaderboards/trails/survival");
  const all = rows.map(({ rank, name, score }) => [`${rank}`, name, `${score}`]);
  assert.deepEqual(shown, all);
  assert.deepEqual(shown.at(-1).slice(0, 2), ["8", "Newcomer"]);
  assert.equal(await page.locator("img").count(), 0);
  assert.deepEqual(errors, []);
});

test("a ride counts when its last rider leaves the room", { timeout: 60_000 }, async (t) => {
  const room = await rider(t, "Unnamed", { size: 255 });
  room.send("Rename", { name: "Leaver" });
  await new Promise((resolve) => room.onChange("Rider", ({ score }) => score > 0 && resolve()));
  await room.leave();
  let row;
  do [row] = (await api(`leaderboards/trails/survival?count=1&around=${room.player}`)).rows;
  while (!row);
  assert.ok(row.name === "Leaver" && row.score > 0);
});
