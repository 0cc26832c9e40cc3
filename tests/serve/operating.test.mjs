import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import WebSocket from "ws";

import { binary, root } from "../support/server.mjs";
import { until } from "../survive/stage.mjs";
import { crier, enterCrier, serveCrier } from "./crier.mjs";
import { roomtick, run, scratch } from "./program.mjs";

const manual = (page) => readFileSync(join(root, "docs", page), "utf8");
const valueOf = (text, name) => Number(text.split(`\nroomtick_${name} `)[1].split("\n")[0]);

test("metrics", async (t) => {
  const server = await serveCrier(t, ["--set", "crier.busy_ms=3", "--metrics-from", "203.0.113.0/24"]);
  const bots = ["bots", server.url, "--game", "crier", "--clients", 4, "--seconds", 2.5];
  assert.equal((await roomtick(...bots, "--net", "rtt=80,loss=20")).stderr, "");
  const text = await (await fetch(`${server.origin}/metrics`)).text();

  await t.test("tell what the clients and the rules did", () => {
    const at = (name) => valueOf(text, name);
    assert.ok(at("tick_duration_seconds_count") > 0 && at("tick_lateness_seconds_count") > 0);
    assert.ok(at('tick_duration_seconds_bucket{le="0.002"}') < at("tick_duration_seconds_count") / 2);
    assert.ok(at("round_trip_seconds_count") > 0 && at("packet_loss_ratio_sum") > 0);
    assert.equal(at('round_trip_seconds_bucket{le="0.05"}'), 0);
    assert.ok(at("frame_size_bytes_sum") > 0 && at("sent_bytes_total") > at("frame_size_bytes_sum"));
    assert.ok(at("received_bytes_total") > 0);
  });

  await t.test("are all in the manual", () => {
    for (const name of text.match(/(?<=^# TYPE roomtick_)\w+/gm)) assert.ok(manual("operating.md").includes(`\`${name}\``), name);
  });

  await t.test("pass promtool's check", (t) => {
    const { error, status, stderr } = spawnSync("promtool", ["check", "metrics"], { input: text, encoding: "utf8" });
    if (error) return t.skip("needs promtool");
    assert.deepEqual({ status, stderr }, { status: 0, stderr: "" });
  });

  await t.test("are for this machine, named addresses and the operator", async () => {
    const authorization = `Bearer ${readFileSync(join(server.data, "admin.token"), "utf8").split("\n")[1]}`;
    for (const [status, address, headers] of [
      [403, "198.51.100.1", {}],
      [403, "unknown", {}],
      [403, "198.51.100.1", { "x-forwarded-proto": "https" }],
      [403, "198.51.100.1", { authorization }],
      [200, "198.51.100.1", { authorization, "x-forwarded-proto": "https" }],
      [200, "203.0.113.9", {}],
    ]) {
      const response = await fetch(`${server.origin}/metrics`, { headers: { "x-forwarded-for": address, ...headers } });
      assert.equal(response.status, status, JSON.stringify([address, headers]));
      assert.equal(response.headers.get("access-control-allow-origin"), null);
    }
  });
});

test("a player's terminal escapes are plain text in the log, in both forms", async (t) => {
  for (const form of ["text", "json"]) {
    const server = await serveCrier(t, ["--log", form]);
    const room = await enterCrier(t, server, { name: "\x1b]0;owned\x07\x9b2J" });
    room.send("Cry", { text: 'é\r\n{"a\\":\u202e\u2028' });
    await server.logged(/cries .*\n/);
    await server.kill((await server.room(room.id)).worker);
    let lines = server.log().trimEnd().split("\n");
    if (form === "json") {
      const objects = lines.map((line) => JSON.parse(line));
      assert.equal(objects[0].pid, server.pid);
      assert.notEqual(objects.find(({ message }) => message.includes("cries")).pid, server.pid);
      assert.ok(objects.every((line) => line.unix_ms > 1e12 && line.unix_ms <= Date.now()));
      lines = objects.map(({ message }) => message);
    }
    assert.ok(lines.some((line) => line.endsWith("?]0;owned???2J has come to <>")), server.log());
    assert.ok(lines.some((line) => line.endsWith('cries <é??{"a\\":??????>')), server.log());
  }
  const { stderr } = await roomtick("serve", "chess", "--log", "JSON");
  assert.match(JSON.parse(stderr).message, /no game "chess"/);
});

test("only allowed sites' pages may connect or use the API", async (t) => {
  const open = await serveCrier(t);
  const limited = await serveCrier(t, ["--allow-origin", "https://Game.example/", "--allow-origin", "https://*.itch.example"]);
  for (const [server, origin, isAllowed] of [
    [open, "https://any.example", true],
    [limited, undefined, true],
    [limited, limited.origin, true],
    [limited, "https://game.example", true],
    [limited, "https://v6.itch.example", true],
    [limited, "http://game.example", false],
    [limited, "https://game.example.org", false],
    [limited, "null", false],
  ]) {
    const headers = origin ? { origin } : {};
    for (const [method, status] of [["GET", 200], ["OPTIONS", 204]]) {
      const response = await fetch(`${server.origin}/api/rooms`, { method, headers });
      const got = [response.status, response.headers.get("access-control-allow-origin")];
      assert.deepEqual(got, isAllowed ? [status, "*"] : [403, null], origin);
    }
    const socket = new WebSocket(`${server.origin.replace("http", "ws")}/connect`, { headers });
    if (isAllowed) await once(socket, "open").then(() => socket.terminate());
    else await assert.rejects(once(socket, "open"), /403/, origin);
  }
  const { stderr } = await roomtick("serve", crier, "--data", scratch(t), "--allow-origin", "game.example");
  assert.match(stderr, /--allow-origin takes a site .* such as https:\/\/example.com/);
});

test("bots shows its progress on a terminal, unless it prints JSON", async (t) => {
  const server = await serveCrier(t);
  const command = `"$BINARY" bots ${server.origin} --game crier --clients 2 --seconds 0.6`;
  const onTerminal = async (more) => (await run("script", ["-qec", command + more, "/dev/null"], { BINARY: binary })).stdout;
  const [plain, json] = await Promise.all([onTerminal(""), onTerminal(" --json")]);
  assert.match(plain, /\rJoining: 0 of 2/);
  assert.equal(JSON.parse(json).joined, 2);
  assert.ok(!json.includes("\x1b"));
});

test("a node is ready unless it drains, and is healthy either way", async (t) => {
  const server = await serveCrier(t);
  const statuses = () => Promise.all(["readyz", "healthz"].map(async (path) => (await fetch(`${server.origin}/${path}`)).status));
  assert.deepEqual(await statuses(), [200, 200]);
  await server.admin("drain");
  assert.deepEqual(await statuses(), [503, 200]);
  await server.admin("undrain");
  assert.deepEqual(await statuses(), [200, 200]);
});

test("an overloaded node refuses new rooms, while running ones play on and take players", async (t) => {
  const server = await serveCrier(t, ["--workers", 1, "--max-load", 0.05]);
  const busy = await enterCrier(t, server, { options: { busy_ms: 20 } });
  const refusal = () => enterCrier(t, server, { create: "always" }).then((room) => room.leave().then(() => null), (error) => error);
  assert.equal((await until(refusal)).reason, "try_again");

  const second = await enterCrier(t, server, { code: busy.code });
  const { ticks } = second.state;
  await until(() => second.state.ticks > ticks + 2);
  await Promise.all([busy.leave(), second.leave()]);
  await until(async () => !(await refusal()));
});

test("the manual has every route", () => {
  const table = readFileSync(join(root, "src/server/routes.c"), "utf8");
  const documented = manual("http.md").match(/(?<=^\| `)(GET|POST) [^`]+/gm).map((route) => route.replaceAll(/\/[A-Z][^/]*/g, "/*"));
  const routes = Array.from(table.matchAll(/\{RT_(GET|POST), \w+, "([^"]+)"/g), ([, method, path]) => `${method} ${path.replace("...", "*")}`);
  assert.deepEqual(documented.sort(), [...routes, "GET /connect"].sort());
});
