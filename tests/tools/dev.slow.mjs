// The tools in a release build, where the sanitizers are preloaded; and `dev` on its worse days.
import assert from "node:assert/strict";
import { once } from "node:events";
import * as fs from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { after, test } from "node:test";

import { startBrowser } from "../support/browser.mjs";
import "./commands.test.mjs";
import { edit, newGame, roomtick, save, startDev } from "./workshop.mjs";

const browser = await startBrowser();
after(() => browser.close());

async function play(t, dev) {
  const page = await browser.newPage({ viewport: { width: 600, height: 500 } });
  t.after(() => page.close());
  await page.goto((await dev.says(/http:\S+\/games\/\S+(?=\n)/))[0]);
  await page.waitForFunction("window.room");
  return page;
}

async function develop(t, name, template) {
  const folder = await newGame(name, "--template", template);
  const dev = await startDev(folder);
  t.after(() => dev.stop());
  return { file: (path) => join(folder, path), dev, page: await play(t, dev) };
}

const noticeSays = (page, text) =>
  page.locator("#roomtick-dev section").filter({ hasText: text }).waitFor();

test("a crash is shown, and the page plays again once it is mended", async (t) => {
  const { file, page } = await develop(t, "crash", "action");
  edit(file("crash.c"), "while (Gem_count", "Player_get(room, 0)->x = 1; while (Gem_count");
  await noticeSays(page, /#0 in tick crash\.c:\d+[^]*`tick` crashed/);
  await page.waitForFunction("room.status === 'closed'");
  edit(file("crash.c"), "Player_get(room, 0)->x = 1;", "");
  await page.waitForFunction("window.room?.status === 'playing'");
});

test("errors in a schema or a page show, and a room that cannot go on is replaced", async (t) => {
  const { file, page } = await develop(t, "board", "turns");
  await page.getByLabel("Column 7").click();
  await page.waitForFunction("room.entities.Disc.length === 2");
  const room = await page.evaluate("room.id");

  edit(file("board.schema"), "int 0..9999", "int");
  await noticeSays(page, /board\.schema:\d+:\d+: `wins` has no range/);
  edit(file("board.schema"), "wins: int", "wins: int 0..99");
  edit(file("web/main.ts"), "function show", "function function show");
  await noticeSays(page, /web\/main\.ts:\d+/);
  edit(file("web/main.ts"), "function function", "function");
  await page.locator("#roomtick-dev section").waitFor({ state: "detached" });

  edit(file("board.schema"), "Disc max 42", "Disc max 1");
  await page.waitForFunction(`window.room?.status === "playing" && room.id !== ${room}`);
});

test("a game without C keeps its notes through a new field and its first rules", async (t) => {
  const { file, dev, page } = await develop(t, "wall", "shared");
  await page.waitForFunction("document.getElementById('wall').ondblclick");
  await page.mouse.dblclick(300, 300);
  await page.getByLabel("Note").fill("Kept");
  const other = await browser.newPage();
  await other.goto(page.url());
  await other.waitForFunction("window.room?.entities.Note[0]?.text === 'Kept'");
  await other.close();
  edit(file("wall.schema"), "hue: ", "isDone: bool\n    hue: ");
  await page.waitForFunction("window.room?.entities.Note[0]?.isDone === false");

  const tick = "static void tick(rt_room *room) { RT_EACH(Note, n, room) n->isDone ^= 1; }";
  save(file("wall.c"), `#include "wall.h"\n${tick}\nRT_GAME(.tick = tick)\n`);
  await page.waitForFunction("room.entities.Note[0].isDone");
  assert.equal(await page.getByLabel("Note").inputValue(), "Kept");

  fs.renameSync(file("wall.c"), file("wall.c~"));
  await dev.says(/Reloaded the rules[^]*Reloaded the rules[^]*Reloaded the rules/);
});

test("a game that starts out broken is served once it builds, and dies with `dev`", async (t) => {
  const folder = await newGame("late");
  edit(join(folder, "late.c"), "RT_GAME", "RT_GAME_");
  const dev = await startDev(folder);
  await dev.says(/Waiting for a save/);
  edit(join(folder, "late.c"), "RT_GAME_", "RT_GAME");
  const page = await play(t, dev);
  await dev.stop("SIGKILL");
  await page.waitForFunction("room.status === 'closed'");
});

test("a port that is taken ends `dev`", async (t) => {
  const other = createServer().listen(0, "127.0.0.1");
  t.after(() => other.close());
  await once(other, "listening");
  const folder = await newGame("second");
  const { status, said } = await roomtick(folder, "dev", `--port=${other.address().port}`);
  assert.equal(status, 1);
  assert.match(said, /the server does not start/);
});
