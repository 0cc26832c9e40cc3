// A room's state and documents as JSON, for the operator alone.
import assert from "node:assert/strict";
import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { library, roomtick, scratch, startCounters } from "./stage.mjs";
import { adminToken, enterTeller, fileOf, serveAgain, serveTeller } from "./teller.mjs";

const MOTTO = 'a "b" \\ 山\u001b[2J\u009b\u007f';
const inside = (server, room, path, authorization = `Bearer ${adminToken(server)}`) =>
  fetch(`${server.origin}/api/rooms/${room.id}/${path}`, { headers: { authorization } });

test("state, players and documents of a private room, by command and over HTTP", async (t) => {
  const server = await serveTeller(t);
  const room = await enterTeller(t, server, { private: true, name: "Åsa" });
  await room.request("Arrange", { motto: MOTTO });

  const printed = await server.tryAdmin("state", room.id);
  assert.doesNotMatch(printed.stdout, /[^\n -~\u00a0-\uffff]/);
  const response = await inside(server, room, "state");
  assert.equal(response.headers.get("access-control-allow-origin"), null);
  for (const { game, state, seats } of [JSON.parse(printed.stdout), await response.json()])
    assert.deepEqual([game, state.motto, seats.map(({ player }) => player)], ["teller", MOTTO, [room.player]]);
  assert.deepEqual(await server.admin("players", room.id), [{ seat: 0, player: room.player, name: "Åsa" }]);
  assert.match((await server.tryAdmin("players", room.id)).stdout, /^seat +player +name\n0 +guest:\w+ +Åsa\n$/);

  const documents = { "motto.json": { price: 1.5, motto: MOTTO }, "list of one.json": [1] };
  assert.deepEqual(await (await inside(server, room, "documents")).json(), documents);
  assert.equal(await (await inside(server, room, "documents/list%20of%20one.json")).text(), "[1]");
  assert.equal((await inside(server, room, "documents/other.json")).status, 404);
  assert.equal((await inside(server, { id: 1 }, "state")).status, 404);
  const folder = join(scratch(t), "new/folder");
  assert.equal((await server.admin("export", room.id, folder)).length, 2);
  assert.deepEqual(Object.fromEntries(readdirSync(folder).map((name) => [name, JSON.parse(readFileSync(join(folder, name)))])), documents);
  assert.match(readFileSync(join(folder, "motto.json"), "utf8"), /^\{"price": 1\.50, /);

  const token = adminToken(server);
  for (const given of ["", "Bearer", `Basic ${token}`, `Bearer ${token}x`, `Bearer ${token.slice(0, -1)}`, `Bearer ${"A".repeat(43)}`])
    for (const [which, path] of [[room, "state"], [room, "documents"], [{ id: 1 }, "documents/motto.json"]]) {
      const { status, headers } = await inside(server, which, path, given);
      assert.deepEqual([status, headers.get("access-control-allow-origin")], [401, null], given);
    }
  assert.equal((await inside(server, room, "state", `bearer  ${token}`)).status, 200);
  assert.equal((await fetch(`${server.origin}/api/rooms/${room.id}`)).status, 404);
  assert.deepEqual(await (await fetch(`${server.origin}/api/rooms?game=Teller`)).json(), []);
});

test("the token is private, lasts, and is not replaced when it is damaged", async (t) => {
  const first = await serveTeller(t, ["--data", scratch(t)]);
  const path = join(first.data, "admin.token");
  const token = adminToken(first);
  assert.match(readFileSync(path, "utf8"), /^roomtick-admin-token 1\n[\w-]{43}\n$/);
  assert.equal(statSync(path).mode & 0o777, 0o600);
  await first.stop();
  writeFileSync(path, `\ufeffroomtick-admin-token 1\r\n${token}\r\n\r\n`);
  const second = await serveAgain(t, first);
  assert.equal((await inside(second, { id: 1 }, "state", `Bearer ${token}`)).status, 404);
  await second.stop();
  writeFileSync(path, `roomtick-admin-token 2\n${token}\n`);
  const { status, stderr } = await roomtick("serve", library("teller"), "--port", 0, "--data", first.data);
  assert.deepEqual([status, /admin.token is damaged or from a newer/.test(stderr), adminToken(first)], [1, true, token]);
});

test("a faulty `describe` gives an error, writes nothing and harms nobody", async (t) => {
  const server = await serveTeller(t);
  const room = await enterTeller(t, server);
  const outer = scratch(t);
  const folder = join(outer, "out");
  const paths = ["../escaped.json", join(outer, "escaped.json"), "a\\b", "..", ".", "", "a\nb"];
  for (const [flaw, error, motto = ""] of [
    ["broken", /list of one.json is not JSON: line 1/],
    ["crash", /`describe` crashed/],
    ["twice", /motto.json is started twice/],
    ["unnamed", /must call rt_document/],
    ["endless", /over 32 MiB/],
    ["silent", /gives no documents/],
    ...paths.map((path) => ["path", /needs a plain file name/, path]),
  ]) {
    await room.request("Arrange", { flaw, motto });
    const { status, stderr } = await server.tryAdmin("export", room.id, folder);
    assert.match(stderr, error);
    assert.deepEqual([status, readdirSync(outer)], [1, []]);
    if (flaw === "broken" || flaw === "silent")
      assert.equal((await inside(server, room, "documents")).status, flaw === "silent" ? 200 : 500);
  }

  await room.request("Arrange", {});
  const other = fileOf(t, "kept");
  mkdirSync(folder);
  for (const name of ["motto.json", "list of one.json.part"]) symlinkSync(other, join(folder, name));
  await server.tryAdmin("export", room.id, folder);
  assert.deepEqual([readFileSync(other, "utf8"), existsSync(join(folder, "motto.json"))], ["kept", true]);
  await room.playsOn();
  assert.equal(room.stats.resumes, 0);
});

test("a `describe` that never returns is ended, and only so many wait for it", async (t) => {
  const server = await serveTeller(t, ["--hang", 200]);
  const room = await enterTeller(t, server);
  await room.request("Arrange", { flaw: "hang" });
  const answers = Array.from({ length: 17 }, () => inside(server, room, "documents"));
  assert.equal((await Promise.race(answers)).status, 503);
  await Promise.any(answers.map(async (answer) => assert.equal((await answer).status, 500)));
  await room.request("Arrange", {});
  const texts = await Promise.all(answers.map(async (answer) => (await answer).text()));
  const count = (pattern) => texts.filter((text) => pattern.test(text)).length;
  assert.deepEqual([count(/too many/), count(/did not return in time|motto/)], [1, 16]);
  assert.ok(count(/`describe` did not return in time/) > 0 && count(/motto/) > 0);
});

test("a room can be read all through moves and its worker's deaths", async (t) => {
  const server = await serveTeller(t, [library("relay")]);
  const counters = await startCounters(t, server.url, 32);
  const room = await enterTeller(t, server);
  assert.deepEqual((await (await fetch(`${server.origin}/api/rooms?game=teller`)).json()).map(({ id }) => id), [room.id]);
  let done = false;
  const reading = (async () => {
    for (let last = 0; !done; ) {
      const { tick, error } = await (await inside(server, room, "state")).json();
      assert.ok(tick >= last, error);
      last = tick;
    }
  })();
  for (let i = 0; i < 6; i++) await (i % 2 ? server.kill((await server.room(room.id)).worker) : server.admin("move", room.id));
  done = true;
  await reading;
  await counters.exchange();
});
