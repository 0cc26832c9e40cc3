import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { copyFileSync, mkdirSync, writeFileSync } from "node:fs";
import { get } from "node:http";
import { connect } from "node:net";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { startServer } from "../support/server.mjs";
import { scratch } from "./program.mjs";

const LARGE = Buffer.alloc(6 << 20, "0123456789abcde");

/** The arena as a user's own folder, with a page. */
async function serveFolder(t) {
  const folder = scratch(t);
  copyFileSync(join(dirname(process.env.ROOMTICK), "games/arena/arena.so"), join(folder, "arena.so"));
  mkdirSync(join(folder, "web"));
  writeFileSync(join(folder, "secret.txt"), "not for the web");
  const files = { "index.html": "<p>page", "main.js": "0", "rules.wasm": LARGE, "level.dat": "1" };
  for (const [name, content] of Object.entries(files)) writeFileSync(join(folder, "web", name), content);
  const server = await startServer([folder]);
  t.after(() => server.stop());
  return server;
}

async function roomsOnce(server, condition) {
  for (;;) {
    const rooms = await (await fetch(`${server.origin}/api/rooms`)).json();
    if (condition(rooms)) return rooms;
    await sleep(20);
  }
}

test("health, the list of games, and what is not there", async (t) => {
  const { origin } = await serveFolder(t);
  assert.equal(await (await fetch(`${origin}/healthz`)).text(), "ok\n");
  assert.match(await (await fetch(origin)).text(), /href='games\/arena\/'/);
  assert.equal((await fetch(`${origin}/healthz`, { method: "HEAD" })).status, 200);
  assert.equal((await fetch(`${origin}/healthz`, { method: "DELETE" })).status, 405);
  for (const path of ["/nothing", "/api/roomsx", "/api/rooms/1", "/games/chess/", "/games/arena/none.js"]) {
    assert.equal((await fetch(origin + path)).status, 404, path);
  }
});

test("requests may follow each other unanswered, or the client's end; a GET has no body", async (t) => {
  const { port } = await serveFolder(t);
  const request = (path, more = "") => `GET ${path} HTTP/1.1\r\nHost: here\r\n${more}\r\n`;
  async function statuses(text) {
    let heard = "";
    for await (const part of connect(port, "127.0.0.1").end(text)) heard += part;
    return heard.match(/(?<=HTTP\/1\.. )\d+/g);
  }
  assert.deepEqual(await statuses(request("/healthz") + request("/api/none") + request("/metrics")), ["200", "404", "200"]);
  assert.deepEqual(await statuses(`${request("/healthz", "Content-Length: 3\r\n")}abc`), ["400"]);
});

test("a game's files come whole and with their types, and nothing outside them does", async (t) => {
  const { origin, port } = await serveFolder(t);
  const page = await fetch(`${origin}/games/arena`);
  assert.deepEqual([page.url, await page.text()], [`${origin}/games/arena/`, "<p>page"]);
  const module = await fetch(`${origin}/games/arena/rules.wasm`);
  assert.equal(module.headers.get("content-type"), "application/wasm");
  assert.ok(LARGE.equals(Buffer.from(await module.arrayBuffer())));
  assert.match((await fetch(`${origin}/games/arena/main.js`)).headers.get("content-type"), /javascript/);
  assert.equal(await (await fetch(`${origin}/games/arena/level.dat`)).text(), "1");
  for (const path of ["../secret.txt", "%2e%2e/secret.txt", "..%2fsecret.txt", "/../secret.txt"]) {
    const [response] = await once(get({ host: "127.0.0.1", port, path: `/games/arena/${path}` }), "response");
    assert.ok(response.resume().statusCode >= 400, path);
  }
});

test("rooms are listed while they last", async (t) => {
  const server = await serveFolder(t);
  const args = ["bots", server.url, "--game", "arena", "--clients", "18", "--seconds", "3"];
  const bots = spawn(process.env.ROOMTICK, args, { stdio: "ignore" });
  const ended = once(bots, "exit");
  const rooms = await roomsOnce(server, (all) => all.reduce((sum, room) => sum + room.players, 0) === 18);
  const full = rooms.find((room) => room.players === 16);
  assert.equal(rooms.length, 2);
  const counts = { players: 16, bots: 0, spectators: 0, seats: 16 };
  const flags = { locked: false, open: false, password: false };
  assert.deepEqual(full, { id: full.id, code: full.code, game: "arena", ...counts, ...flags, options: {}, state: {} });
  assert.deepEqual(await (await fetch(`${server.origin}/api/rooms/${full.id}`)).json(), { ...full, entities: {} });
  assert.match(await (await fetch(`${server.origin}/metrics`)).text(), /^roomtick_rooms 2$/m);
  assert.deepEqual(await ended, [0, null]);
  await roomsOnce(server, (all) => all.length === 0);
});
