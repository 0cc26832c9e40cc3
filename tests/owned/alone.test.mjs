// Games that are a schema alone, served as a user would serve them, in Node and in Chromium.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";

import WebSocket from "ws";

import { serveReplay } from "../replay/replays.mjs";
import { startBrowser } from "../support/browser.mjs";
import { connect, loadGame } from "../support/sdk.mjs";
import { binary, root, startServer } from "../support/server.mjs";
import { buildGame, until } from "../web/games.mjs";

const scratch = fs.mkdtempSync(join(tmpdir(), "roomtick-alone-"));
const folder = join(scratch, "plain");
const schema = join(folder, "plain.schema");
const data = join(scratch, "data");
fs.cpSync(join(root, "tests/owned/plain"), folder, { recursive: true });
const source = fs.readFileSync(schema, "utf8");
fs.writeFileSync(schema, `\ufeff${source.replaceAll("\n", "\r\n")}`);

const Plain = await loadGame(schema);
const cursors = await buildGame("examples/cursors");
const words = [folder, cursors.folder, "--data", data, "--workers", "1", "--record", "plain"];
const server = await startServer(words, ["env", "PATH=/nowhere"]);
const browser = await startBrowser();
after(async () => {
  await browser.close();
  await server.stop();
  fs.rmSync(scratch, { recursive: true });
});

const roomtick = (...args) => spawnSync(binary, args, { encoding: "utf8" });

async function enter(t, options = { private: true }, game = Plain) {
  const room = await connect(server.origin, { WebSocket }).join(game, options);
  t.after(() => room.leave());
  return room;
}

async function open(game) {
  const page = await (await browser.newContext({ viewport: { width: 560, height: 600 } })).newPage();
  page.on("pageerror", assert.ifError);
  await page.goto(`${server.origin}/games/${game}/`);
  await page.waitForFunction(() => globalThis.room);
  return page;
}

test("a page of plain JavaScript plays without being built", async (t) => {
  const page = await open("plain");
  const room = await enter(t, { code: await page.evaluate("room.code") });
  await until(() => room.entities.Note[0]?.text === "written");
  await page.close();
  for (const path of ["package.json", "games/chess.js", "games/plain", "..%2froomtick"])
    assert.equal((await fetch(`${server.origin}/sdk/${path}`)).status, 404, path);
});

test("closing the host's tab loses nothing of the shared cursors", async (t) => {
  const lines = fs.readFileSync(join(root, "examples/cursors/web/main.ts"), "utf8").trimEnd();
  assert.ok(lines.split("\n").length <= 20);
  const host = await open("cursors");
  await host.waitForFunction("room.mine('Moth')");
  const guest = await open("cursors");
  await guest.waitForFunction("room.mine('Cursor')");
  await host.mouse.click(108, 408);
  await guest.mouse.click(408, 108);
  await guest.waitForFunction("room.entities.Pin.length === 2 && room.entities.Moth[0].y > 200");
  await host.waitForFunction("room.entities.Cursor.some((c) => c.x === 400 && c.y === 100)");
  const shared = ({ entities: { Pin, Moth } }) => [
    Pin.map(({ id, x, y }) => [id, x, y]).sort(),
    Moth.map(({ id }) => id),
  ];
  const before = await guest.evaluate(`(${shared})(room)`);

  await host.close();
  await guest.waitForFunction("room.isHost && room.mine('Moth')?.x > 200");
  await guest.waitForFunction("room.entities.Pin.every((pin) => pin.owner === room.seat)");
  const late = await enter(t, {}, cursors.game);
  assert.deepEqual(await guest.evaluate(`(${shared})(room)`), before);
  assert.deepEqual(shared(late), before);

  await guest.evaluate("Object.defineProperty(document, 'hidden', { value: true }), 0");
  await until(() => late.isHost && late.mine("Moth"));
  await guest.close();
});

test("assignments replicate, and a wrong one is put back and reported", async (t) => {
  const ann = await enter(t);
  const bob = await enter(t, { code: ann.code });
  const errors = [];
  ann.onRefusal((error) => errors.push(error.message));
  const note = await ann.spawn("Note", { text: "one" });
  Object.assign(note, { x: 12.5, size: 50, text: "far too long" });
  note.path.push({ x: 3, y: 4 });
  ann.state.title = "ours";
  await until(() => bob.get("Note", note.id)?.x === 12.5 && bob.state.title === "ours");
  const seen = bob.get("Note", note.id);
  assert.deepEqual([seen.size, seen.text, seen.path], [9, "one", [{ x: 3, y: 4 }]]);
  assert.deepEqual(seen, note);
  assert.deepEqual(errors, ["Note.text takes at most 8 bytes of UTF-8, not 12"]);

  await assert.rejects(ann.spawn("Note", { size: 0 }), { reason: "invalid" });
  await assert.rejects(bob.despawn(seen), { reason: "rejected" });
  assert.match(await (await fetch(`${server.origin}/metrics`)).text(), /foreign_writes_total 1\n/);
  ann.onChange("Note", (asked) => {
    if (asked.asker < 0) return;
    asked.text = "for you";
    void ann.give(asked, asked.asker);
  });
  await bob.take(seen);
  await until(() => seen.owner === bob.seat);
  assert.equal(seen.text, "for you");
  await ann.giveHost(bob.seat);
  await until(() => bob.isHost);
  await bob.despawn(seen);
  assert.equal(bob.entities.Note.length, 0);
});

test("messages, scores, a reload and a replay with its page need no rules", async (t) => {
  const ann = await enter(t);
  const bob = await enter(t, { code: ann.code });
  const heard = new Promise((resolve) => ann.onMessage("Chat", resolve));
  bob.send("Score", { score: 42 });
  bob.send("Chat", { text: "hi" });
  assert.deepEqual(await heard, { text: "hi", from: bob.seat });
  const note = await ann.spawn("Note");

  fs.writeFileSync(schema, source.replace("size:", "sise"));
  assert.match(roomtick("admin", "reload", "plain", "--data", data).stderr, /plain\.schema:7:/);
  fs.writeFileSync(schema, source.replace("size:", "added: bool\nsize:"));
  assert.equal(roomtick("admin", "reload", "plain", "--data", data).status, 0);
  await until(() => ann.stats.reloads === 1 && bob.stats.reloads === 1);
  note.size = 7;
  await until(() => bob.get("Note", note.id).size === 7);
  const { rows } = await connect(server.origin, { WebSocket }).leaderboard(Plain, "points");
  assert.deepEqual(rows.map(({ player, score }) => [player, score]), [[bob.player, 42]]);

  await Promise.all([ann.leave(), bob.leave()]);
  await server.stop();
  const file = join(data, "replays", `plain-${ann.id}.replay`);
  assert.equal(roomtick("replay", file, "--verify", "--data", data).status, 0);
  assert.match(roomtick("replay", file, "--tick", "end", "--data", data).stdout, /"size": ?7/);

  const shown = await serveReplay(file, "--data", data, "--game", folder);
  t.after(shown.stop);
  const page = await browser.newPage();
  await page.goto(`${shown.origin}/games/plain/`);
  await page.waitForFunction(() => globalThis.room?.state.host !== undefined);
  await page.close();
});

test("the simulator's players spawn and write", () => {
  const { stdout, status } = roomtick("sim", folder, "--clients", "3", "--seconds", "3", "--json");
  const { joined, desyncs, messages_sent } = JSON.parse(stdout);
  assert.deepEqual([status, joined, desyncs], [0, 3, 0]);
  assert.ok(messages_sent >= 3);
});

test("a schema beside rules that are not built is no game", () => {
  const { status, stderr } = roomtick("sim", join(root, "tests/web/duel"));
  assert.notEqual(status, 0);
  assert.match(stderr, /build the game first/);
});
