// The SDK in a room that gets new code, moves, or is rolled back.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import * as fs from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { promisify } from "node:util";

import WebSocket from "ws";

import { startBrowser } from "../support/browser.mjs";
import { connect } from "../support/sdk.mjs";
import { binary, startServer } from "../support/server.mjs";
import { buildEcho, numbersTo, until } from "./games.mjs";

const build = ({ "echo.schema": edit = String, ...others } = {}) =>
  buildEcho({ ...others, "echo.schema": (text) => `${edit(text)}lasting 1s\n` });
const first = await build();
const sharper = await build({ "echo.c": (text) => text.replace("2.5F", "4") });

/** Serves a copy of the first build, which `deploy` writes over. */
async function serve(t) {
  const folder = fs.mkdtempSync(join(first.folder, "served-"));
  const [game, data] = [join(folder, "game"), join(folder, "data")];
  fs.cpSync(first.built, game, { recursive: true });
  const start = (...words) => startServer([game, "--data", data, "--workers", "2", ...words]);
  const admin = (...words) => promisify(execFile)(binary, ["admin", ...words, "--data", data]);
  const node = { server: await start(), start, admin, data, rules: join(game, "web/rules.wasm") };
  node.deploy = ({ built }) => {
    fs.cpSync(built, game, { recursive: true });
    return admin("reload");
  };
  t.after(() => node.server.stop());
  return node;
}

async function enter({ server }, options) {
  const room = await connect(server.url, { WebSocket }).join(first.game, options);
  const told = [];
  room.onReload(() => told.push("reload"));
  room.onRollback(() => told.push("rollback"));
  room.onPrediction((predicts) => told.push(predicts));
  room.input = { turn: 1, thrust: 1 };
  return { room, told };
}

test("new steps are fetched and predicted, or else interpolated", async (t) => {
  const node = await serve(t);
  const fetching = await enter(node, { rules: node.rules });
  const fixed = await enter(node, { rules: fs.readFileSync(node.rules) });
  await node.deploy(sharper);
  await until(() => fixed.told.length === 2);
  assert.deepEqual(fixed.told, ["reload", false]);
  const stopped = fixed.room.stats.predictedTicks;
  const { heading } = fixed.room.mine("Ship");

  let calm = fetching.room.stats;
  await until(() => {
    const now = fetching.room.stats;
    if (now.corrections > calm.corrections) calm = now;
    return now.predictedTicks > calm.predictedTicks + 20;
  });
  assert.notEqual(fetching.told.at(-1), false);
  assert.equal(fixed.room.stats.predictedTicks, stopped);
  assert.notEqual(fixed.room.mine("Ship").heading, heading);
  assert.equal(fetching.room.stats.resumes, 0);
  await Promise.all([fetching.room.leave(), fixed.room.leave()]);
});

test("a new schema keeps the program's objects right, and loses no message", async (t) => {
  const later = (text) =>
    text.replace(/age: .*/, "$& smooth").replace("request Echo", "message News from client {}\n$&");
  const sameIds = await build({ "echo.schema": later });
  const newIds = await build({
    "echo.schema": (text) => later(text).replace("entity Box", "entity Star max 90 {}\n$&"),
  });
  const node = await serve(t);
  const { room, told } = await enter(node, { rules: node.rules, options: { speed: 2 } });
  const counted = [];
  room.onMessage("Counted", ({ number }) => counted.push(number));
  let sent = 0;
  const sending = setInterval(() => room.send("Count", { number: sent++ }), 3);
  t.after(() => clearInterval(sending));
  const agesOn = async () => {
    const { age } = room.mine("Ship");
    await until(() => room.mine("Ship").age > age + 0.2);
  };

  const ship = room.mine("Ship");
  await node.deploy(sameIds);
  await until(() => told.length === 1);
  assert.equal(room.mine("Ship"), ship);
  await agesOn();

  const gone = [];
  room.onDespawn("Ship", (entity) => gone.push(entity));
  await node.deploy(newIds);
  await until(() => told.length === 2);
  assert.deepEqual(gone, [ship]);
  assert.equal(room.entities.Ship.length, 1);
  assert.equal((await room.request("Known", {})).all.ship, room.mine("Ship").id);
  await agesOn();
  room.input = { fire: true };
  await until(() => room.mine("Shot")?.damage === 3);

  clearInterval(sending);
  await until(() => counted.length >= sent);
  assert.deepEqual(counted, numbersTo(sent));
  assert.deepEqual(told, ["reload", "reload"]);
  assert.equal(room.options.speed, 2);
  assert.equal(room.stats.desyncs, 0);
  await room.leave();
});

test("a room that comes back from an earlier save is told of", async (t) => {
  const node = await serve(t);
  const { room, told } = await enter(node);
  const copy = `${node.data}-copy`;
  const filter = (path) => !fs.lstatSync(path).isSocket();
  await until(() => room.state.clock > 2.5);
  fs.cpSync(node.data, copy, { recursive: true, filter });
  await node.server.stop("SIGKILL");
  node.server = await startServer([first.built, "--data", copy, "--port", `${node.server.port}`]);
  await until(() => told.length > 0);
  assert.deepEqual([told, room.stats.rollbacks], [["rollback"], 1]);
  assert.equal((await room.request("Known", {})).all.ship, room.mine("Ship").id);
  await room.leave();
});

test("a page shows nothing of a move, and fetches new steps past its cache", async (t) => {
  const node = await serve(t);
  const browser = await startBrowser();
  t.after(() => browser.close());
  const page = await browser.newPage();
  await page.goto(`${node.server.origin}/games/echo/`);
  await page.waitForFunction(() => window.room);
  const id = await page.evaluate(() => {
    window.room.onStatus(() => (window.noticed ||= !!document.querySelector(".rt-notice")));
    return window.room.id;
  });
  await node.admin("move", `${id}`);
  await page.waitForFunction(() => window.room.stats.resumes && window.room.status === "playing");
  assert.equal(await page.evaluate(() => window.noticed), false);

  const fetched = page.waitForResponse(/rules\.wasm/);
  await node.deploy(sharper);
  assert.deepEqual(await (await fetched).body(), fs.readFileSync(sharper.rules));
  await node.server.stop();
  await page.getByText("Reconnecting…").waitFor();
});
