// A real server's gateway, and the files of a game's assets.
import assert from "node:assert/strict";
import { readFileSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";

import WebSocket from "ws";

import { binary, processesOf } from "../support/server.mjs";
import { roomtick, scratch, serve, until } from "../survive/stage.mjs";

const parlour = join(dirname(binary), "tests/dialects/parlour.so");

const serveParlour = (t, ...args) => serveGame(t, parlour, ...args);

async function serveGame(t, library, ...args) {
  const server = await serve(t, [library, "--json-arrays", "Parlour:0:0", ...args]);
  const port = Number((await server.logged(/speaks json-arrays on port (\d+)/))[1]);
  const dispatcher = Number((await server.logged(/dispatcher on port (\d+)/))[1]);
  const status = async () => (await fetch(`http://127.0.0.1:${port}/status`)).text();
  return { ...server, arrays: port, dispatcher, status };
}

function dial(t, port) {
  const socket = new WebSocket(`ws://127.0.0.1:${port}/any/path`).on("error", () => {});
  const frames = [];
  socket.on("message", (data, isBinary) => frames.push(isBinary ? "binary" : String(data)));
  t.after(() => socket.terminate());
  const next = () => until(() => frames.shift());
  const closed = new Promise((done) => socket.on("close", done));
  return { socket, next, closed, ask: (text) => (socket.send(text), next()) };
}

async function enter(t, server) {
  const caller = dial(t, server.arrays);
  assert.equal(await caller.next(), "go");
  return caller;
}

const gatewayOf = (server) => processesOf(server).find((pid) => readFileSync(`/proc/${pid}/comm`, "utf8").includes("gate"));

test("clients play over WebSocket, and find the port and its status", async (t) => {
  const server = await serveParlour(t);
  const reply = JSON.parse(await dial(t, server.dispatcher).next());
  assert.deepEqual(reply, { status: "OK", host: "127.0.0.1", port: server.arrays });

  const [first, second] = [await enter(t, server), await enter(t, server)];
  first.socket.send(Buffer.from("[9]"));
  first.socket.send("[2,1,", { fin: false });
  assert.equal(await first.ask(`${" ".repeat(60000)}2]`), "[[2,3,[2]]]");
  await until(async () => (await server.status()) === "[2]");
  assert.equal((await fetch(`http://127.0.0.1:${server.arrays}/`)).status, 404);

  second.socket.send("[9]");
  assert.equal(await second.closed, 1000);
  first.socket.send("[4,3000]");
  let notes = 0;
  while (notes < 3000) notes += JSON.parse(await first.next()).length;
  assert.equal(notes, 3000);
  await until(async () => (await server.status()) === "[1]");
  const metrics = await (await fetch(`${server.origin}/metrics`)).text();
  assert.match(metrics, /^roomtick_dialect_dropped_total 1$/m);
  assert.match(metrics, /^roomtick_dialect_connections 1$/m);
});

test("a connection lives through crashes, moves and reloads, and the port through its gateway", async (t) => {
  const server = await serveParlour(t);
  const caller = await enter(t, server);
  const [{ id }] = await server.admin("rooms");
  const trials = [
    () => server.kill(1),
    () => server.kill(2),
    async () => server.admin("move", id, 3 - (await server.room(id)).worker),
    () => server.admin("reload"),
  ];
  for (const [number, trial] of trials.entries()) {
    await trial();
    assert.equal(await caller.ask(`[2,${number}]`), `[[2,${number},[]]]`);
  }

  process.kill(gatewayOf(server), "SIGKILL");
  await caller.closed;
  await server.logged(/json-arrays gateway of parlour was killed/);
  const next = await enter(t, server);
  assert.equal(await next.ask("[2,9]"), "[[2,9,[]]]");
  assert.equal(await server.stop(), 0);
  assert.equal(await next.closed, 1000);
});

test("an adapter that hangs or crashes costs its connections, and not their room", async (t) => {
  const server = await serveGame(t, join(dirname(parlour), "faulty_parlour.so"), "--hang", 2000);
  const faults = [
    ["[6]", /gateway of parlour did not return in time/],
    ["[4,1]", /gateway of parlour crashed/],
  ];
  for (const [message, line] of faults) {
    const caller = await enter(t, server);
    caller.socket.send(message);
    await caller.closed;
    await server.logged(line);
  }
  assert.equal(await (await enter(t, server)).ask("[2,1]"), "[[2,1,[]]]");
  assert.equal((await server.admin("rooms")).length, 1);
  assert.doesNotMatch(server.log(), /worker/);
});

test("a gateway does not outlive its supervisor", async (t) => {
  const server = await serveParlour(t);
  const caller = await enter(t, server);
  assert.equal(await server.stop("SIGKILL"), "SIGKILL");
  assert.equal(await caller.closed, 1000);
});

test("a wrong port is refused in one line", async (t) => {
  const taken = await serveParlour(t, "--advertise", "play.example");
  assert.equal(JSON.parse(await dial(t, taken.dispatcher).next()).host, "play.example");
  const mistakes = [
    [["--json-arrays", "parlour"], /write for example --json-arrays quest:8000/],
    [["--json-arrays", "parlour:70000"], /write for example/],
    [["--dimension", "parlour:1:2"], /write for example --dimension squadron:8581/],
    [["--json-arrays", "chess:0"], /chess:0: that game is not being run/],
    [["--json-arrays", `parlour:${taken.arrays}`], /is in use/],
    [["trails", "--json-arrays", "trails:0"], /trails has no message to send as an array/],
  ];
  for (const [args, complaint] of mistakes) {
    const { status, stderr } = await roomtick("serve", parlour, "--port", 0, "--data", scratch(t), ...args);
    assert.notEqual(status, 0);
    assert.match(stderr, complaint);
    assert.equal(stderr.trim().split("\n").length, 1, stderr);
  }
});

test("an asset's file travels with the code, into new workers, reloads and replays", async (t) => {
  const file = join(scratch(t), "my motto, v=1.txt");
  const data = scratch(t);
  writeFileSync(file, "first");
  const server = await serveParlour(t, "--set", `PARLOUR.Motto=${file}`, "--record", "all", "--data", data);
  const caller = await enter(t, server);
  const recites = async (motto) => assert.equal(await caller.ask("[5]"), `[[1,0,"${motto}"]]`);
  await recites("first");

  writeFileSync(file, "x".repeat(65));
  await Promise.all([server.kill(1), server.kill(2)]);
  assert.match((await server.tryAdmin("reload")).stderr, /parlour.motto: it is too long/);
  await recites("first");
  writeFileSync(file, "second");
  await server.admin("reload");
  await recites("second");

  rmSync(file);
  await server.admin("kick", (await server.admin("rooms"))[0].id, 0);
  await caller.closed;
  const replays = join(data, "replays");
  const replay = await until(() => readdirSync(replays).find((name) => name.includes("parlour")));
  await until(async () => (await roomtick("replay", join(replays, replay), "--verify", "--data", data)).status === 0);

  const missing = await roomtick("serve", parlour, "--port", 0, "--data", scratch(t), "--set", `parlour.motto=${file}`);
  assert.match(missing.stderr, /cannot read the motto in .*No such file/);
  writeFileSync(file, "x".repeat(65));
  assert.match((await roomtick("sim", parlour, "--set", `parlour.motto=${file}`)).stderr, /too long to remember/);
});
