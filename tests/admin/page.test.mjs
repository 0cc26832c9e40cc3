// The dashboard in Chromium, as an operator uses it.
import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { test } from "node:test";

import { startBrowser } from "../support/browser.mjs";
import { enter, roomtick, until } from "../survive/stage.mjs";
import { Bazaar, ESCAPE, SCRIPT, serveBazaar } from "./stage.mjs";

test("the dashboard", async (t) => {
  const [server, browser] = await Promise.all([serveBazaar(t), startBrowser()]);
  t.after(() => browser.close());
  const room = await enter(t, server, Bazaar, { name: SCRIPT });
  const other = await enter(t, server, Bazaar, { name: ESCAPE });
  await room.spawn("Cart", { x: 8, y: 8, sign: SCRIPT });

  const context = await browser.newContext({ viewport: { width: 1280, height: 1400 } });
  context.setDefaultTimeout(60000);
  const page = await context.newPage();
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("dialog", (dialog) => faults.push(dialog.message()));
  page.on("console", (line) => /Content Security|Trusted/.test(line.text()) && faults.push(line.text()));
  // By the keyboard, which cannot miss as live figures move the page.
  const press = (name, within = page) => within.getByRole("button", { name, exact: true }).press("Enter");
  const follow = (name) => page.getByRole("link", { name, exact: true }).last().press("Enter");
  const confirm = (name) => press(name, page.getByRole("dialog"));
  const card = (name) => page.getByRole("region", { name, exact: true });
  const line = (text, within = page) => within.getByRole("row").filter({ hasText: text });
  const sees = (text, within = page) => within.getByText(text).first().waitFor();
  const box = (name) => page.getByLabel(name, { exact: true });

  await t.test("asks for the token, and keeps it through a reload", async () => {
    await page.goto(`${server.origin}/admin`);
    await box("Admin token").fill("a guess");
    await press("Sign in");
    await sees("not this server's token");
    await box("Admin token").fill(` ${server.token} `);
    await press("Sign in");
    await sees("this node");
    await page.reload();
    await line("bazaar", card("Games")).waitFor();
    assert.deepEqual(await context.cookies(), []);
  });

  await t.test("charts the node, and drains a worker", async () => {
    await sees(/\d [µm]s/, card("Tick time"));
    await sees(/\d k?B\/s/, card("Traffic"));
    const { worker } = await server.room(room.id);
    await press("Drain", card("Workers").getByRole("row").nth(worker));
    await confirm("Drain");
    await until(async () => (await server.room(room.id)).worker !== worker);
    await press("Undrain");
    await until(async () => !(await server.admin("workers"))[worker - 1].draining);
  });

  await t.test("shows a room as a plot and a tree, moves it and records it", async () => {
    await follow("rooms");
    await page.getByRole("searchbox").fill(room.code.toLowerCase());
    await follow(room.code);
    await sees("Cart 1", card("Plot"));
    // The only entity is in the middle, and a click there unfolds it.
    await until(async () => {
      await page.getByRole("img", { name: "places" }).click({ force: true });
      return page.locator(".picked").count();
    });
    await sees(`"${SCRIPT}"`, page.locator(".picked"));
    room.mine("Cart").x = 41.25;
    await sees("41.25", page.locator(".picked"));

    const { worker } = await server.room(room.id);
    await press("Move");
    await confirm("Move");
    await until(async () => (await server.room(room.id)).worker !== worker);
    await press("Record");
    await follow("bandwidth");
    await line("packets", card("To clients")).waitFor();
  });

  await t.test("joins a game in the playground, with forms from its schema", async () => {
    const offers = [];
    other.onMessage("Offer", (offer) => offers.push(offer));
    await follow("Join");
    await until(() => page.getByRole("button", { name: "Join" }).isEnabled());
    await press("Join");
    await box("turn").fill("-1");
    await box("sprint").press("Space");
    await until(async () => (await server.admin("state", room.id)).seats.some(({ input }) => input?.turn === -1 && input.sprint));

    await box("text").fill("é".repeat(40));
    await press("Send");
    await sees("at most 64 bytes", page.getByRole("log"));
    await box("Message").selectOption("Offer");
    await press("Add to route");
    await press("Add to stock");
    const typed = { weight: "2.5", seal: "00 fF", "at.y": "-1.25", "route[0].x": "3", "stock[0].key": "figs", "stock[0].value": "12" };
    for (const [name, text] of Object.entries(typed)) await box(name).fill(text);
    await box("colour").selectOption("blue");
    await press("Send");
    const { price, weight, colour, seal, at, route, stock } = await until(() => offers[0]);
    assert.deepEqual(
      [price, weight, colour, [...seal], at, route, [...stock]],
      [7, 2.5, "blue", [0, 255], { x: 0, y: -1.25 }, [{ x: 3, y: 0 }], [["figs", 12]]],
    );
    room.send("Cry", { text: SCRIPT + ESCAPE });
    await sees(`${SCRIPT}␛[2J\ufffd31m\ufffdgnp.exe`, page.getByRole("log"));

    await press("Spawn");
    await page.getByRole("button", { name: "Despawn" }).waitFor();
    await box("sign").fill("figs");
    await until(() => other.entities.Cart.some(({ sign }) => sign === "figs"));
    assert.equal(await page.locator("main img").count(), 0);

    await page.getByRole("combobox", { name: "Game" }).selectOption("teller");
    await box("Room").fill("");
    await press("Join");
    await sees("teller, seat 0");
    await box("Message").selectOption("Arrange");
    await press("Send request");
    await sees("Arrange reply", page.getByRole("log"));
    assert.equal((await server.room(room.id)).players, 3);
  });

  await t.test("shows names as text, and kicks and bans", async () => {
    await follow("players");
    await line(/\[2J.+31m\ufffdgnp\.exe/).getByText("WebSocket").waitFor();
    await press("Kick", line(SCRIPT));
    await sees(SCRIPT, page.getByRole("dialog"));
    assert.equal(await page.locator("main img, dialog img").count(), 0);
    await confirm("Kick");
    assert.equal((await room.closed).reason, "kicked");

    await page.getByRole("searchbox").fill("gnp");
    await line("Tester 1").waitFor({ state: "detached" });
    await press("Ban");
    await box("Reason").fill(SCRIPT);
    await confirm("Ban");
    assert.deepEqual(await other.closed, { reason: "banned", detail: SCRIPT });
    await follow("bans");
    await press("Lift", line(SCRIPT));
    await sees("Nobody is banned");
  });

  await t.test("closes a room, and downloads its replay", async () => {
    await follow("rooms");
    await follow(room.code);
    await press("Close");
    await confirm("Close room");
    await follow("Its replays");
    const [download] = await Promise.all([page.waitForEvent("download"), press("Download")]);
    assert.equal(download.suggestedFilename(), `bazaar-${room.id}.replay`);
    assert.match((await roomtick("replay", await download.path())).stdout, /bazaar/);
  });

  await t.test("cannot be used or framed by another site, even with the token", async (t) => {
    const site = createServer((_, response) => response.setHeader("content-type", "text/html").end("<body>"));
    await once(site.listen(0, "127.0.0.1"), "listening");
    t.after(() => site.close().closeAllConnections());
    const foreign = await context.newPage();
    await foreign.goto(`http://localhost:${site.address().port}/`);
    const outcome = await foreign.evaluate(async ({ origin, token }) => {
      const request = { method: "POST", headers: { authorization: `Bearer ${token}` } };
      await fetch(`${origin}/admin/api/drain`, { ...request, mode: "no-cors" }).catch(() => {});
      const frame = Object.assign(document.createElement("iframe"), { src: `${origin}/admin/` });
      await new Promise((loaded) => document.body.append(Object.assign(frame, { onload: loaded })));
      return fetch(`${origin}/admin/api/drain`, request).then(() => "answered", () => "blocked");
    }, { origin: server.origin, token: server.token });
    assert.equal(outcome, "blocked");
    assert.doesNotMatch(foreign.frames()[1].url(), /admin/);
    assert.equal((await server.admin("nodes"))[0].draining, false);
    await foreign.close();
  });

  await press("Sign out");
  await page.reload();
  await box("Admin token").waitFor();
  assert.deepEqual(faults, []);
});
