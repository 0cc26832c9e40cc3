// What a browser remembers: its guest from one visit to the next, and its seat over a reload.
import assert from "node:assert/strict";
import { after, test } from "node:test";

import WebSocket from "ws";

import { startBrowser } from "../support/browser.mjs";
import { connect } from "../support/sdk.mjs";
import { startServer } from "../support/server.mjs";
import { buildGame } from "./games.mjs";

const { built, game: Duel } = await buildGame("tests/web/duel");
const server = await startServer([built]);
const browser = await startBrowser();
after(() => Promise.all([browser.close(), server.stop()]));

async function newProfile(t, options) {
  const context = await browser.newContext(options);
  t.after(() => context.close());
  return context;
}

async function visit(context, query = "") {
  const page = await context.newPage();
  await page.goto(`${server.origin}/games/duel/${query}`);
  return page;
}

/** Calls this function of the kit in the page. */
const enter = (page, way = "enter", options = {}) =>
  page.evaluate(
    async ([way, options]) => {
      const room = await window.kit[way](window.Duel, options);
      return room && { id: room.id, code: room.code, seat: room.seat, player: room.player };
    },
    [way, options],
  );

async function friend(t, way, options) {
  const room = await connect(server.url, { WebSocket })[way](Duel, options);
  t.after(() => room.leave());
  return room;
}

test("a guest lasts across visits, in two tabs that start at once, and in no other profile", async (t) => {
  const profile = await newProfile(t);
  const tabs = [await visit(profile), await visit(profile)];
  const [{ player }, second] = await Promise.all(tabs.map((tab) => enter(tab)));
  assert.equal(second.player, player);
  const nextDay = await newProfile(t, { storageState: await profile.storageState() });
  assert.equal((await enter(await visit(nextDay))).player, player);
  assert.notEqual((await enter(await visit(await newProfile(t)))).player, player);
});

test("a tab that localStorage has not reached yet is the same guest", async (t) => {
  const profile = await newProfile(t);
  const [first, second] = [await visit(profile), await visit(profile)];
  await first.evaluate(() => {
    const { setTimeout } = window;
    window.setTimeout = (run, ms) => setTimeout(run, ms === 5000 ? 600_000 : ms);
  });
  await second.evaluate(() => (Storage.prototype.getItem = () => null));
  const { player } = await enter(first);
  assert.equal((await enter(second)).player, player);
});

test("a stored guest that the server does not know is replaced for good", async (t) => {
  const profile = await newProfile(t);
  const page = await visit(profile);
  const old = await enter(page);
  await page.evaluate(() => {
    const key = Object.keys(localStorage).find((key) => key.includes("guest"));
    localStorage[key] = "a".repeat(60);
  });
  const { player } = await enter(await visit(profile));
  assert.notEqual(player, old.player);
  assert.equal((await enter(await visit(profile))).player, player);
});

test("a page that may store nothing still plays, as one guest", async (t) => {
  const profile = await newProfile(t);
  await profile.addInitScript(() => {
    for (const name of ["localStorage", "sessionStorage"])
      Object.defineProperty(window, name, {
        get() {
          throw new DOMException("denied", "SecurityError");
        },
      });
  });
  const page = await visit(profile);
  assert.equal((await enter(page)).player, (await enter(page)).player);
});

test("a reload returns to a private room, by the same wish, by its code or by itself", async (t) => {
  const page = await visit(await newProfile(t));
  const wish = { private: true, password: "hush" };
  const seat = await enter(page, "enter", wish);
  const byCode = { code: seat.code.toLowerCase().replace("-", " ") };
  for (const again of [["enter", wish], ["enter", byCode], ["enterAgain"], ["enter", wish]]) {
    await page.reload();
    assert.doesNotMatch(await page.evaluate(() => JSON.stringify(sessionStorage)), /hush/);
    assert.deepEqual(await enter(page, ...again), seat);
  }
  await page.reload();
  assert.notEqual((await enter(page)).id, seat.id);
});

test("a reload returns to a matched room, and not once it has been left", async (t) => {
  const page = await visit(await newProfile(t));
  assert.equal(await enter(page, "enterAgain"), undefined);
  const [seat] = await Promise.all([
    enter(page, "enterQueue", { role: "hunter" }),
    friend(t, "queue"),
    friend(t, "queue"),
  ]);
  for (const again of [["enterQueue", { role: "hunter" }], ["enterAgain"]]) {
    await page.reload();
    assert.deepEqual(await enter(page, ...again), seat);
  }
  await page.evaluate(() => window.room.leave());
  await page.reload();
  assert.equal(await enter(page, "enterAgain"), undefined);
});

test("a link with a code asks for the room's password until it is right", async (t) => {
  const { id, code } = await friend(t, "join", { password: "hush" });
  const page = await visit(await newProfile(t), `?code=${code}`);
  const entering = enter(page);
  await page.getByLabel("Password").fill("loud");
  await page.keyboard.press("Enter");
  await page.getByText("That was not it.").waitFor();
  await page.getByLabel("Password").fill("hush");
  await page.keyboard.press("Enter");
  assert.equal((await entering).id, id);
});

test("an outdated page offers to reload, and keeps its link", async (t) => {
  const { code } = await friend(t, "join", { private: true });
  const page = await visit(await newProfile(t), `?code=${code}`);
  await assert.rejects(enter(page, "enter", { content: "stale" }));
  await page.getByText("The game has been updated").waitFor();
  await Promise.all([page.waitForEvent("load"), page.getByText("Reload").click()]);
  assert.equal((await enter(page)).code, code);
});
