// Follows docs/tutorial.md with `roomtick dev` and a browser, and makes mistakes on the way.
import assert from "node:assert/strict";
import * as fs from "node:fs";
import { join } from "node:path";
import { after, before, test } from "node:test";

import { startBrowser } from "../support/browser.mjs";
import { root, startServer } from "../support/server.mjs";
import { edit, newGame, save, startDev, succeed } from "./workshop.mjs";

const sections = fs.readFileSync(join(root, "docs/tutorial.md"), "utf8").split(/^## /m);
const blocks = (section, kind) =>
  [...sections[section].matchAll(new RegExp(`^\`\`\`${kind}\n([^]*?)^\`\`\``, "gm"))].map(
    ([, text]) => text,
  );

let folder, dev, browser, page, seat;
const inGame = (path) => join(folder, path);

function applyDiffs(section) {
  for (const diff of blocks(section, "diff")) {
    const [, path, hunks] = /^--- (.*)\n([^]*)$/.exec(diff);
    for (const hunk of hunks.split("@@\n")) {
      const side = (dropped) => hunk.replace(dropped, "").replace(/^./gm, "");
      const [from, to] = [side(/^\+.*\n/gm), side(/^-.*\n/gm)];
      if (from) edit(inGame(path), from, to);
      else save(inGame(path), to);
    }
  }
}

async function runCommands(section) {
  let said = "";
  for (const line of blocks(section, "sh").join("").trim().split("\n"))
    said += await succeed(folder, ...line.split(" ").slice(1));
  return said;
}

const pageSees = (condition) => page.waitForFunction(condition, null, { timeout: 90000 });
const whoAndWhere = () =>
  page.evaluate(() => [window.room.id, window.room.seat, window.room.mine("Player").id]);
const notice = () => page.locator("#roomtick-dev section");
const noticeSays = (text) => notice().filter({ hasText: text }).waitFor({ timeout: 90000 });

before(async () => {
  assert.deepEqual(blocks(1, "sh"), ["roomtick new gems\ncd gems\nroomtick dev\n"]);
  const starting = startBrowser();
  folder = await newGame("gems");
  dev = await startDev(folder);
  browser = await starting;
  page = await browser.newPage({ viewport: { width: 400, height: 200 } });
  await page.goto((await dev.says(/http:\S+(?=\n)/))[0]);
  await pageSees(() => window.room?.mine("Player"));
  seat = await whoAndWhere();
});
after(() => Promise.all([browser?.close(), dev?.stop()]));

test("a saved rule runs in the open tab, which keeps its match and does not reload", async () => {
  await page.evaluate(() => (window.isTheSamePage = true));
  await page.keyboard.down("KeyD");
  applyDiffs(2);
  await pageSees(() => window.room.mine("Player").vx > 300);
  assert.deepEqual(await whoAndWhere(), seat);
  assert.ok(await page.evaluate(() => window.isTheSamePage));
});

test("an error shows in the terminal and the page, while the last good build runs", async () => {
  edit(inGame("gems.c"), "player->score += 1;", "player->score += <b>1</b>;");
  await dev.says(/^gems\.c:\d+:\d+: error: [^]*The last good build keeps running/m);
  await noticeSays(/gems\.c:\d+:\d+: error: [^]*<b>1<\/b>/);
  const tick = await page.evaluate(() => window.room.tick);
  await pageSees(`window.room.tick > ${tick} + 3`);
  edit(inGame("gems.c"), "<b>1</b>", "1");
  await notice().waitFor({ state: "detached" });
});

test("changes to the schema and the page reach the tab, which takes its seat back", async () => {
  applyDiffs(3);
  applyDiffs(5);
  await page.getByText("Most wins").waitFor({ state: "attached", timeout: 90000 });
  assert.deepEqual(await whoAndWhere(), seat);
  await page.keyboard.down("Space");
  await pageSees(() => window.room.mine("Player").recharge_s > 0);
});

test("the tutorial's test passes, and its build plays", async () => {
  applyDiffs(4);
  const [tested] = await Promise.all([runCommands(4), runCommands(6)]);
  assert.match(tested, /^3 passed, 0 failed$/m);
  const server = await startServer([inGame("build")]);
  const script = await (await fetch(`${server.origin}/games/gems/main.js`)).text();
  assert.equal(await server.stop(), 0);
  assert.match(script, /Most wins/);
  assert.doesNotMatch(script, /roomtick-dev/);
});

test("the sanitizers and the determinism check report in the page", async () => {
  const faults = "static int calls; calls++; RT_EACH(Gem, gem, room) gem->x = calls % 9 + 50;";
  const overflow = "volatile int most = INT32_MAX; most += 1;";
  edit(inGame("gems.c"), "while (Gem_count", `${faults} ${overflow} while (Gem_count`);
  await noticeSays(/gems\.c:\d+:\d+: runtime error: signed integer overflow/);
  await noticeSays(/not deterministic: tick \d+: Gem \d: x is/);
  edit(inGame("gems.c"), `${faults} ${overflow} `, "");
  await notice().waitFor({ state: "detached" });
});

test("the match even outlasts a change that would break the open page", async () => {
  for (const path of ["gems.schema", "gems.c"])
    save(inGame(path), fs.readFileSync(inGame(path), "utf8").replaceAll("recharge_s", "rest_s"));
  await pageSees(() => window.room?.mine("Player")?.rest_s !== undefined);
  assert.deepEqual(await whoAndWhere(), seat);
});

test("Ctrl-C ends the server too, and leaves no scratch files", async () => {
  const url = page.url();
  assert.equal(await dev.stop(), 0);
  await assert.rejects(fetch(url));
  assert.doesNotMatch(fs.readdirSync(inGame(".roomtick")).join(), /scratch/);
});
