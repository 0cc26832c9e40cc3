// Orbit's room browser in Chromium, beside players in Node.
import assert from "node:assert/strict";
import { join } from "node:path";
import { after, test } from "node:test";

import WebSocket from "ws";

import { newTab, startBrowser } from "../support/browser.mjs";
import { connect, loadGame } from "../support/sdk.mjs";
import { root, startServer } from "../support/server.mjs";

const Orbit = await loadGame(join(root, "games/orbit/orbit.schema"));
const server = await startServer(["orbit"]);
const browser = await startBrowser();
after(() => Promise.all([browser.close(), server.stop()]));

async function pilot(t, options) {
  const room = await connect(server.url, { WebSocket }).join(Orbit, options);
  t.after(() => room.leave());
  return room;
}

/** Runs in a tab. The tests' GPU is emulated, and these tests do not look at the picture. */
function drawNothing() {
  for (const call of ["drawArrays", "drawElements", "drawArraysInstanced", "drawElementsInstanced"])
    WebGL2RenderingContext.prototype[call] = () => {};
}

const name = "<b>שלום</b>🚀";
const errors = [];
const page = await newTab(browser, errors, { width: 640, height: 560 });
await page.addInitScript(drawNothing);

const dialog = page.getByRole("dialog", { name: "Rooms" });
const button = (name, within = dialog) => within.getByRole("button", { name, exact: true });
const rowOf = ({ code }) => dialog.getByRole("listitem").filter({ hasText: code });
const facts = async ({ id }) => (await fetch(`${server.origin}/api/rooms/${id}`)).json();

/** Waits until the page plays in another room than `old`, and opens the browser there. */
async function arrive(old) {
  await page.waitForFunction(
    (id) => window.room?.id !== id && document.querySelector("#scores td"),
    old?.id ?? 0,
  );
  await page.keyboard.press("r");
  return page.evaluate(() => {
    const { id, code, player, options } = window.room;
    return { id, code, player, options, flies: !!window.room.mine("Ship") };
  });
}

let here;

test("a newcomer flies at once, with a career, and the room's scores are public", async () => {
  await page.goto(`${server.origin}/games/orbit/?${new URLSearchParams({ name, bots: false })}`);
  here = await arrive();
  assert.ok(here.flies);
  await page.locator("#scores .own").getByText("0 / 0").waitFor();
  assert.equal(await page.textContent("#scores .own td"), name);
  assert.equal(await page.locator("#scores b").count(), 0);
  await rowOf(here).getByText("1 of 16 players · you are here").waitFor();

  let told;
  do told = await facts(here);
  while (told.entities.Score[0]?.career_deaths !== 0);
  const [{ kills, deaths, name: listed, player }] = told.entities.Score;
  assert.deepEqual([listed, kills, deaths, player], [name, 0, 0, undefined]);
  assert.deepEqual(
    told.entities.Base.map(({ health }) => health),
    [400, 400],
  );
});

test("the list is live, and its rooms are watched and joined without a ghost", async (t) => {
  const brief = await pilot(t, { options: { mode: "free_for_all" } });
  await rowOf(brief).getByText("Free-for-all").waitFor();
  await brief.leave();
  await rowOf(brief).waitFor({ state: "detached" });

  const [first, friend] = [here, await pilot(t, { options: { mode: "invasion", bots: false } })];
  await button("Watch", rowOf(friend)).click();
  here = await arrive(first);
  assert.deepEqual([here.id, here.flies, here.player], [friend.id, false, first.player]);
  await rowOf(friend).getByText("1 of 16 players · 1 spectator").waitFor();
  await rowOf(first).waitFor({ state: "detached" });

  await Promise.all([page.waitForEvent("load"), button("Join", rowOf(friend)).click()]);
  here = await arrive();
  assert.deepEqual([here.id, here.flies], [friend.id, true]);
  await rowOf(friend).getByText("2 of 16 players · you are here").waitFor();
});

test("a wrong code or password keeps the old seat, and the right one gets in", async (t) => {
  await dialog.getByLabel("Code").fill("<i>no</i>");
  await button("Enter").click();
  await dialog.getByRole("alert").getByText("not a room's code").waitFor();

  const guarded = await pilot(t, { password: "סוד", options: { bots: false } });
  await button("Join", rowOf(guarded).filter({ hasText: "password" })).click();
  const password = dialog.getByLabel("Password", { exact: true });
  await password.fill("guess");
  await password.press("Enter");
  await dialog.getByRole("alert").getByText("not the room's password").waitFor();
  assert.equal(await page.evaluate(() => window.room.status), "playing");
  await password.fill("סוד");
  await password.press("Enter");
  here = await arrive(here);
  assert.equal(here.id, guarded.id);
});

test("a private room has its options, is unlisted, and outlasts a reload", async (t) => {
  await dialog.getByLabel("mode").selectOption("Free-for-all");
  await dialog.getByLabel("Bots").check();
  await dialog.getByLabel("Private").check();
  await button("Create").click();
  here = await arrive(here);
  assert.deepEqual(here.options, { mode: "free_for_all", bots: true });
  const code = await dialog.locator("code").textContent();
  assert.equal((await pilot(t, { code: code.toLowerCase() })).id, here.id);
  await rowOf(await pilot(t)).waitFor();
  assert.equal(await rowOf(here).count(), 0);

  await page.reload();
  assert.deepEqual(await arrive(), here);
  const people = await page.evaluate(() => window.room.entities.Ship.map((ship) => ship.name));
  assert.equal(people.filter((each) => each.startsWith("<b>")).length, 1);
  assert.deepEqual(errors, []);
});
