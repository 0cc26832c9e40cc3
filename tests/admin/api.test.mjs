// The operator's verbs over HTTP and from the command line, and who may not use them.
import assert from "node:assert/strict";
import { mkdirSync, symlinkSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { enter, library, until } from "../survive/stage.mjs";
import { Bazaar, ESCAPE, SCRIPT, serveBazaar } from "./stage.mjs";

test("the admin API", async (t) => {
  const server = await serveBazaar(t);
  const { post, send } = server;
  const room = await enter(t, server, Bazaar, { name: SCRIPT });
  const other = await enter(t, server, Bazaar, { name: ESCAPE });
  const words = [`${room.id}`];
  mkdirSync(join(server.data, "replays"));
  writeFileSync(join(server.data, "replays/old-1.replay"), "a match");
  symlinkSync("../admin.token", join(server.data, "replays/link-1.replay"));

  await t.test("gives and does nothing without the token, for another site, or over plain HTTP from afar", async () => {
    const afar = { "x-forwarded-for": "203.0.113.9", "x-forwarded-proto": "http" };
    for (const [status, headers] of [
      [401, { authorization: "" }],
      [401, { authorization: `Bearer ${server.token.slice(0, -1)}` }],
      [401, { authorization: "", cookie: `token=${server.token}` }],
      [403, { origin: "https://example.com" }],
      [403, { origin: "null" }],
      [403, { origin: `${server.origin}0` }],
      [403, { origin: server.origin, "sec-fetch-site": "same-site" }],
      [403, afar],
    ])
      for (const [path, method] of [["close", "POST"], ["nothing", "POST"], ["replays/old-1.replay", "GET"]]) {
        const response = await send(path, { method, headers, body: method === "POST" ? JSON.stringify({ words }) : undefined });
        assert.equal(response.status, status, JSON.stringify([path, headers]));
        assert.deepEqual(Object.keys(await response.json()), ["error"]);
        assert.equal(response.headers.get("access-control-allow-origin"), null);
      }
    assert.equal((await send("close", { method: "OPTIONS" })).headers.get("access-control-allow-origin"), null);
    assert.equal((await send(`close?words=${room.id}`)).ok, false);
    assert.equal((await fetch(`${server.origin}/admin/`, { headers: afar })).status, 403);
    assert.equal((await post("rooms", {}, { ...afar, "x-forwarded-proto": "https" })).rows[0].players, 2);
  });

  await t.test("refuses wrong requests with one clear line", async () => {
    for (const [verb, body, pattern] of [
      ["romos", {}, /nearest is `rooms`/],
      ["rooms", "{", /must be JSON/],
      ["rooms", "[]", /not an object/],
      ["rooms", { sort: "size" }, /sort by id, game/],
      ["rooms", { count: -1 }, /`count` is a whole number/],
      ["close", { words: [room.id] }, /array of strings/],
      ["close", { words: ["12"] }, /no room has the id 12/],
      ["ban", { words: [room.player], seconds: "60" }, /`seconds` is a whole number/],
      ["ban", { words: [room.player], second: 60 }, /no option `second`/],
      ["bandwidth", { words, seconds: 61 }, /at most 60/],
      ["schema", { words: ["chess"] }, /neither a game/],
      ["reload", { words: [library("teller")] }, /only through `roomtick admin`/],
    ]) {
      const { status, error, errors } = await post(verb, body);
      assert.equal(status, 400, verb);
      assert.match(error ?? errors.join("\n"), pattern);
    }
    assert.deepEqual((await post("bans")).rows, []);
  });

  await t.test("gives replays, and no other file", async () => {
    assert.deepEqual((await post("replays")).rows.map(({ file, bytes }) => [file, bytes]), [["old-1.replay", 7]]);
    assert.equal(await (await send("replays/old-1.replay")).text(), "a match");
    for (const name of ["link-1.replay", "..%2Fadmin.token", "..%2F..%2Fadmin.token", ".replay", "none.replay"])
      assert.equal((await send(`replays/${name}`)).status, 404, name);
  });

  await t.test("pages a long list of replays, the newest first, for several callers at once", async () => {
    for (let id = 1; id <= 1000; id++) {
      const file = join(server.data, `replays/many-${id}.replay`);
      writeFileSync(file, "");
      utimesSync(file, id, id);
    }
    const asks = [{ find: "MANY", count: 2 }, { find: "many", skip: 998, count: 5 }, { find: "y-99", skip: 10 }, { skip: 5000 }];
    const pages = await Promise.all(asks.map((options) => post("replays", options)));
    assert.deepEqual(pages.map(({ total, rows }) => [total, ...rows.map(({ file }) => file)]), [
      [1000, "many-1000.replay", "many-999.replay"],
      [1000, "many-2.replay", "many-1.replay"],
      [11, "many-99.replay"],
      [1001],
    ]);
  });

  await t.test("finds, sorts and pages rooms", async (t) => {
    const [second, third] = [await enter(t, server, Bazaar, { private: true }), await enter(t, server, Bazaar, { create: "always" })];
    const ids = async (options) => (await post("rooms", options)).rows.map(({ id }) => id);
    const inOrder = [room.id, second.id, third.id].sort((a, b) => a - b);
    assert.deepEqual(await ids({ sort: "id" }), inOrder);
    assert.deepEqual(await ids({ sort: "-id", skip: 1, count: 1 }), [inOrder[1]]);
    assert.deepEqual(await ids({ sort: "-players", count: 1 }), [room.id]);
    assert.deepEqual(await ids({ skip: 2 ** 32 - 1, count: 2 ** 32 - 1 }), []);
    for (const find of [`${second.id}`, second.code, second.code.toLowerCase().replace("-", " ")])
      assert.deepEqual(await ids({ find }), [second.id]);
    assert.equal((await post("rooms", { find: "BAZ", count: 1 })).total, 3);
    assert.equal((await server.admin("games")).find(({ game }) => game === "bazaar").players, 4);

    await server.admin("close", third.id);
    assert.equal((await third.closed).reason, "room_closed");
  });

  await t.test("shows names as plain text in a terminal", async () => {
    await other.spawn("Cart", { sign: ESCAPE });
    for (const verb of [["connections"], ["connections", room.id], ["players", room.id], ["state", room.id]])
      for (const flags of [[], ["--json"]]) {
        const { stdout } = await server.tryAdmin(...verb, ...flags);
        assert.ok(stdout.includes(SCRIPT) && stdout.includes("[2J"), stdout);
        assert.doesNotMatch(stdout.replaceAll("\n", ""), /[\p{Cc}\u202e]/u);
      }
    const found = await server.admin("connections", "--find", "ONERROR");
    assert.deepEqual(found.map(({ player, transport }) => [player, transport]), [[room.player, "websocket"]]);
  });

  await t.test("measures fields and messages, once for all who ask", async () => {
    const cart = await room.spawn("Cart", {});
    const text = "x".repeat(60);
    const timer = setInterval(() => {
      cart.x = (cart.x + 1) % 64;
      room.send("Cry", { text });
    }, 50);
    const answers = await Promise.all([post("bandwidth", { words }), post("bandwidth", { words })]).finally(() => clearInterval(timer));
    const usage = new Map(answers[0].rows.map((row) => [`${row.way} ${row.name}`, row]));
    for (const name of ["down Cart.x", "down Cry", "down packets", "up Cry", "up owners' writes"])
      assert.ok(usage.get(name)?.bytes_per_s > 0, `${name} in ${[...usage.keys()]}`);
    assert.equal(usage.has("down Cart.sign") || usage.has("up Offer"), false);
    const { bytes_per_s, per_s } = usage.get("up Cry");
    assert.ok(Math.abs(bytes_per_s / per_s - 62) < 4, "a Cry is its text, its length and its tag");
    assert.equal(answers[1].status, 200);
    const last = await until(async () => (await server.admin("stats")).findLast(({ up_bytes_per_s }) => up_bytes_per_s > 0));
    assert.ok(last.tick_ms > 0 && last.tick_p99_ms >= last.tick_ms && last.down_bytes_per_s > 0, JSON.stringify(last));
  });

  await t.test("answers when the worker dies under a question", async () => {
    const { worker } = await server.room(room.id);
    const { pid } = (await server.admin("workers"))[worker - 1];
    process.kill(pid, "SIGSTOP");
    const asked = [post("bandwidth", { words }), post("connections")];
    await server.kill(worker);
    for (const { errors } of await Promise.all(asked)) assert.match(errors.join(), /^$|try again/);
    await until(async () => (await post("connections", { words })).rows.some(({ player }) => player === other.player));
  });
});
