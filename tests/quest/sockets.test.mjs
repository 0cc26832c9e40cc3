// Quest from the command line: its JSON port, its map files, and bots.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import WebSocket from "ws";

import { roomtick, scratch, serve, until } from "../survive/stage.mjs";

const yard = {
  width: 30,
  height: 14,
  collisions: [],
  checkpoints: [{ id: 1, x: 4, y: 5, w: 1, h: 1, s: 1 }],
  staticEntities: { 155: "rat" },
};

function saved(t, map) {
  const file = join(scratch(t), "map.json");
  writeFileSync(file, JSON.stringify(map));
  return file;
}

test("a client of the JSON port slays a rat on the operator's map, with its own gear", async (t) => {
  const settings = ["--set", `quest.map=${saved(t, yard)}`, "--set", "quest.trust_gear=true"];
  const server = await serve(t, ["quest", "--json-arrays", "quest:0", ...settings]);
  const port = (await server.logged(/json-arrays on port (\d+)/))[1];
  const socket = new WebSocket(`ws://127.0.0.1:${port}/`).on("error", () => {});
  t.after(() => socket.terminate());
  const heard = [];
  socket.on("message", (data) => {
    const text = String(data);
    if (text === "go") socket.send('[0,"Ada",26,63]');
    else heard.push(...JSON.parse(text.startsWith("[[") ? text : `[${text}]`));
  });
  const hear = (wanted) => until(() => heard.find(([type]) => type === wanted));

  assert.deepEqual((await hear(1)).slice(2), ["Ada", 4, 5, 230]);
  const [, rat] = await hear(19);
  socket.send(`[20,${rat}]`);
  assert.deepEqual((await hear(2)).slice(0, 5), [2, rat, 2, 5, 5]);
  socket.send(`[8,${rat}]`);
  assert.deepEqual(await hear(18), [18, 2]);
  assert.deepEqual(await hear(3), [3, rat]);
  await until(async () => (await (await fetch(`http://127.0.0.1:${port}/status`)).text()) === "[1,0,0,0,0]");
});

test("a broken map keeps the server from starting, and is named by its key", async (t) => {
  const file = saved(t, { ...yard, doors: [{ x: 1, y: 1, tx: 30, ty: 1 }] });
  const words = ["--port", "0", "--data", scratch(t), "--set", `quest.map=${file}`];
  const { status, stderr } = await roomtick("serve", "quest", ...words);
  assert.equal(status, 1);
  assert.match(stderr, /`doors\[0\]\.tx` must be a whole number from 0 to 29/);
});

test("random clients find the rules deterministic, through a crash and a move", async () => {
  const { status, stdout, stderr } = await roomtick("sim", "quest", "--clients", "12", "--seconds", "10", "--json");
  assert.equal(status, 0, stderr);
  const { joined, failed, dropped, desyncs } = JSON.parse(stdout);
  assert.deepEqual({ joined, failed, dropped, desyncs }, { joined: 12, failed: 0, dropped: 0, desyncs: 0 });
});
