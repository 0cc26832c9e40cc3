// Squadron's page in Chromium: two pilots go from the menu through a flight and back.
import assert from "node:assert/strict";
import { after, test } from "node:test";

import { fingersOn, newTab, startBrowser } from "../support/browser.mjs";
import { startServer } from "../support/server.mjs";

const server = await startServer(["squadron"]);
const browser = await startBrowser();
after(() => Promise.all([browser.close(), server.stop()]));

const errors = [];
const button = (page, name) => page.getByRole("button", { name, exact: true });

async function visit(name) {
  const page = await newTab(browser, errors, { width: 480, height: 640, hasTouch: true });
  await page.goto(`${server.origin}/games/squadron/`);
  await page.getByLabel("Your name").fill(name);
  return page;
}

async function joinByCode(page, code) {
  await page.getByLabel("Code").fill(code);
  await button(page, "Join").click();
}

const names = ["Ada", "<b>Bo</b>"];
const [host, guest] = await Promise.all(names.map(visit));

test("a wrong code is explained, and the right one leads to the host's waiting room", async () => {
  await button(host, "Host a private game").click();
  await host.getByRole("heading", { name: "Waiting room" }).waitFor();
  await joinByCode(guest, "KM4T-9XWR");
  await guest.getByRole("alert").getByText("Not found").waitFor();

  await joinByCode(guest, (await host.textContent("#invite")).toLowerCase());
  for (const page of [host, guest]) {
    await page.locator("#pilots bdi").nth(1).waitFor();
    assert.deepEqual(await page.locator("#pilots bdi").allTextContents(), names);
  }
});

test("each sees the other fly and fire a charged shot", async () => {
  await host.evaluate(() => {
    window.shots = [];
    window.room.onSpawn("Laser", ({ owner, size }) => window.shots.push({ owner, size }));
  });
  await guest.keyboard.down("Space");
  await host.keyboard.down("ArrowUp");
  await button(host, "Start").click();
  await guest.waitForFunction(
    ({ room } = window) =>
      room.mine("Ship")?.charge_ticks === 96 && room.entities.Ship.some(({ y }) => y === 0),
  );
  await guest.keyboard.up("Space");
  await host.keyboard.up("ArrowUp");
  await host.waitForFunction(() => window.shots.length > 0);
  assert.deepEqual(await host.evaluate(() => window.shots), [{ owner: 1, size: "full" }]);
});

test("one thumb flies while the other charges", async () => {
  const touch = await fingersOn(guest);
  await touch.down(100, 300);
  await touch.down(400, 300);
  await touch.move(0, 140, 300);
  await guest.waitForFunction(({ input } = window.room) => input.dx === 1 && input.fire);
  await touch.lift();
  await guest.waitForFunction(({ input } = window.room) => input.dx === 0 && !input.fire);
});

test("when both have crashed the flight is lost, and the menu finds them a new game", async () => {
  for (const page of [host, guest]) await page.keyboard.down("ArrowDown");
  const rooms = [await host.evaluate(() => window.room.id)];
  for (const page of [host, guest]) {
    await page.getByRole("heading", { name: /^Lost at/ }).waitFor();
    await button(page, "Back to the menu").click();
    await button(page, "Find a game").click();
    await page.getByRole("heading", { name: "Waiting room" }).waitFor();
    rooms.push(await page.evaluate(() => window.room.id));
  }
  assert.notEqual(rooms[1], rooms[0]);
  assert.equal(rooms[2], rooms[1]);
  assert.deepEqual(errors, []);
});
