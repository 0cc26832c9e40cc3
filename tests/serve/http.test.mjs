import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { copyFileSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { get } from "node:http";
import { connect } from "node:net";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { binary, startServer } from "../support/server.mjs";
import { scratch } from "./program.mjs";

const LARGE = Buffer.alloc(6 << 20, "0123456789abcde");

/** The arena as a user's own folder, with a page. */
async function serveFolder(t) {
  const folder = join(scratch(t), ".my games");
  mkdirSync(folder);
  copyFileSync(join(dirname(binary), "games/arena/arena.so"), join(folder, "arena.so"));
  mkdirSync(join(folder, "web"));
  writeFileSync(join(folder, "secret.txt"), "not for the web");
  const files = { "index.html": "<p>page", "main.js": "0", "rules.wasm": LARGE, "level.dat": "1" };
  for (const [name, content] of Object.entries(files)) writeFileSync(join(folder, "web", name), content);
  const server = await startServer([folder]);
  t.after(() => server.stop());
  return { ...server, web: join(folder, "web") };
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

test("requests behind a download that fills the socket are answered after it, in order", async (t) => {
  const { port } = await serveFolder(t);
  const request = (path, method = "GET") => `${method} ${path} HTTP/1.1\r\nHost: here\r\n\r\n`;
  const large = "/games/arena/rules.wasm";
  const socket = connect(port, "127.0.0.1");
  socket.write(request(large) + request("/api/none"));
  await once(socket, "readable");
  socket.write(request(large, "HEAD") + request(large) + request("/readyz"));
  let heard = "";
  for await (const part of socket) {
    heard += part;
    if (part.includes("ready\n")) break;
  }
  const answers = heard.split(/(?=HTTP\/1\.1 )/).map((answer) => answer.split("\r\n\r\n"));
  assert.deepEqual(answers.map(([head]) => head.split(" ")[1]), ["200", "404", "200", "200", "200"]);
  assert.deepEqual(answers.map(([, body]) => body === LARGE.toString()), [true, false, false, true, false]);
  assert.equal(answers[2][1], "");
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

test("links that leave the web folder, hidden files and pipes are not served", async (t) => {
  const { origin, web } = await serveFolder(t);
  for (const folder of [".git", "my levels", "../web-old"]) mkdirSync(join(web, folder));
  for (const name of [".env", ".git/config", "my levels/index.html", "../web-old/key"]) writeFileSync(join(web, name), name);
  const links = { out: "../secret.txt", up: "..", old: "../web-old/key", env: ".env", loop: "loop", "same.js": "main.js" };
  for (const [name, target] of Object.entries(links)) symlinkSync(target, join(web, name));
  execFileSync("mkfifo", [join(web, "pipe")]);
  for (const path of ["out", "up/secret.txt", "up", "old", "env", "loop", "pipe", ".env", "%2eenv", ".git/config", "main.js/"]) {
    assert.equal((await fetch(`${origin}/games/arena/${path}`)).status, 404, path);
  }
  assert.equal(await (await fetch(`${origin}/games/arena/same.js`)).text(), "0");
  const index = await fetch(`${origin}/games/arena/my levels?a=b%26c&d`);
  assert.deepEqual([index.url, await index.text()], [`${origin}/games/arena/my%20levels/?a=b%26c&d`, "my levels/index.html"]);
});

test("a file is sent again only once it has changed", async (t) => {
  const { origin, web } = await serveFolder(t);
  const url = `${origin}/games/arena/main.js`;
  const headers = { "if-none-match": (await fetch(url)).headers.get("etag") };
  assert.equal((await fetch(url, { headers })).status, 304);
  writeFileSync(join(web, "main.js"), "");
  const changed = await fetch(url, { headers });
  assert.deepEqual([changed.status, await changed.text()], [200, ""]);
});

test("the SDK's scripts are not sent to a browser that holds them", async (t) => {
  const { origin } = await serveFolder(t);
  const tags = new Set();
  for (const path of ["index.js", "kit.js", "wallet.js", "games/arena.js"]) {
    const ask = (tag) => fetch(`${origin}/sdk/${path}`, { headers: { "if-none-match": tag } });
    const first = await ask('"another"');
    assert.match(await first.text(), /export/);
    assert.equal((await ask(first.headers.get("etag"))).status, 304, path);
    tags.add(first.headers.get("etag"));
  }
  assert.equal(tags.size, 4);
});

test("a POST has a body of up to 64 KiB, whose length is given", async (t) => {
  const { origin, port, data } = await serveFolder(t);
  const headers = { authorization: `Bearer ${readFileSync(join(data, "admin.token"), "utf8").split("\n")[1]}` };
  const post = async (path, body) => (await fetch(origin + path, { method: "POST", headers, body })).status;
  assert.equal(await post("/admin/api/rooms", "{}".padStart(65536)), 200);
  assert.deepEqual([await post("/healthz", ""), await post("/healthz", "a"), await post("/nothing")], [405, 405, 404]);
  for (const [header, status] of [["Content-Length: 65537", 413], ["Content-Length: -1", 400], ["Transfer-Encoding: chunked", 411]]) {
    const socket = connect(port, "127.0.0.1");
    socket.write(`POST /admin/api/rooms HTTP/1.1\r\nHost: here\r\n${header}\r\n\r\n`);
    assert.match(String(await once(socket, "data")), new RegExp(`^HTTP/1\\.. ${status}`));
    socket.destroy();
  }
});

test("rooms are listed while they last", async (t) => {
  const server = await serveFolder(t);
  const args = ["bots", server.url, "--game", "arena", "--clients", "18", "--seconds", "3"];
  const bots = spawn(binary, args, { stdio: "ignore" });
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
