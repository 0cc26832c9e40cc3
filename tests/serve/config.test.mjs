import assert from "node:assert/strict";
import { copyFileSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { binary, root } from "../support/server.mjs";
import { serve } from "../survive/stage.mjs";
import { crier, enterCrier } from "./crier.mjs";
import { roomtick, run, scratch } from "./program.mjs";

function fileOf(t, content) {
  const folder = join(scratch(t), "my server");
  mkdirSync(folder);
  writeFileSync(join(folder, "the settings.ini"), content);
  return { folder, path: join(folder, "the settings.ini") };
}

const show = (path, env = {}, ...flags) => run(binary, ["serve", "--show-config", "--config", path, ...flags], env);

test("flags count over the environment, and that over the file", async (t) => {
  const { folder, path } = fileOf(
    t,
    `port = 1\nworkers = 1\nhang = 100\nno-guests = yes\ndata = my data\ngame = trails, orbit\nrecord = fog
     redis = redis://me:hunter2@redis/3\nallow-origin = https://a.example\nallow-origin = https://b.example
     [trails]\nsize = 90\n[quest]\nmap = ./map.json`,
  );
  const env = { ROOMTICK_PORT: "2", ROOMTICK_WORKERS: "2", ROOMTICK_RECORD: "a,b", ROOMTICK_SET: "trails.size=91,orbit.bots=no" };
  const { stdout, stderr } = await show(path, env, "--port", 3, "--no-guests=false", "--set", "trails.size=92");
  assert.equal(stderr, "");
  assert.deepEqual(stdout.trim().split("\n"), [
    "game = trails",
    "game = orbit",
    "port = 3  # from the command line",
    `data = ${folder}/my data`,
    "workers = 2  # from the environment",
    "record = a  # from the environment",
    "record = b  # from the environment",
    "hang = 100",
    "set = trails.size=90",
    `set = quest.map=${folder}/./map.json`,
    "set = trails.size=91",
    "set = orbit.bots=no",
    "set = trails.size=92",
    "no-guests = false  # from the command line",
    "allow-origin = https://a.example",
    "allow-origin = https://b.example",
    "redis = redis://...@redis/3",
  ]);
  assert.match((await show(path, {}, "arena")).stdout, /^game = arena {2}# from the command line\nport/);
});

test("a file means the same however an editor saves it", async (t) => {
  const clean = '[server]\ndata = "/srv/é #1"\nmax-load = 0.5\nno-guests = true\n';
  const expected = 'data = "/srv/é #1"\nmax-load = 0.5\nno-guests = true\n';
  for (const content of [
    clean,
    `\ufeff${clean.replaceAll("\n", "\r\n")}`,
    clean.replaceAll("\n", "\r"),
    Buffer.from(`\ufeff${clean.replaceAll("\n", "\r\n")}`, "utf16le"),
    Buffer.from(`\ufeff${clean}`, "utf16le").swap16(),
    clean.replaceAll(" = ", "\u00a0=\u00a0"),
    `; ${"long ".repeat(999)}\n\n[ Server ]\n\tDATA\t=\t'/srv/é #1' ; why\n  Max_Load: 0.5 # half\n--no-guests=ON`,
  ]) {
    assert.deepEqual(await show(fileOf(t, content).path), { status: 0, stdout: expected, stderr: "" });
  }
});

test("a mistake names its place, and the nearest setting", async (t) => {
  for (const [content, env, pattern] of [
    ["\r\n\r\nprot = 1", {}, /settings\.ini:3: there is no setting `prot`; did you mean `port`\?/],
    ["allowed_origins = x", {}, /did you mean `allow-origin`\?/],
    ["password = x", {}, /did you mean `redis-password`\?/],
    ["", { ROOMTICK_MAXLOAD: "1" }, /has ROOMTICK_MAXLOAD, .* did you mean ROOMTICK_MAX_LOAD\?/],
    ["", { ROOMTICK_PORT: "many" }, /ROOMTICK_PORT takes a whole number/],
    ["", { ROOMTICK_ALLOW_ORIGIN: "" }, /ROOMTICK_ALLOW_ORIGIN is empty/],
    ["port = 70000", { ROOMTICK_PORT: "1" }, /:1: port takes a whole number from 0 to 65535/],
    ["max-load = 0,8", {}, /:1: max-load takes a number from 0.01 to 1, not "0,8"/],
    ["no-guests = maybe", {}, /:1: no-guests takes true or false/],
    ["port = 1\nport = 2", {}, /:2: port is set on line 1 too/],
    ["port = 1\nhunter2", {}, /:2: write `name = value`, `\[section\]` or `# comment`\n/],
    ['data = "open', {}, /:1: the value of data must end at its closing quote/],
    [`data = ${"x".repeat(9000)}`, {}, /:1: a line has at most 8192 bytes/],
    ["config = other.ini", {}, /:1: config has no place in the file/],
    ["port\0", {}, /is not text/],
    ["\x1b[2J = 1", {}, /no setting `\?\[2J`/],
    ["log = xml", {}, /--log takes text or json/],
    ["redis-password = nowhere", {}, /--redis-password needs --redis/],
    ["redis = redis://r\nredis-password = hunter2", {}, /--redis-password takes a file, and that one cannot be read/],
  ]) {
    const { status, stdout, stderr } = await show(fileOf(t, content).path, env);
    assert.deepEqual({ status, stdout }, { status: 2, stdout: "" }, content);
    assert.match(stderr, /^roomtick: [^\n]*\n$/);
    assert.match(stderr, pattern);
    assert.doesNotMatch(stderr, /hunter2/);
  }
  assert.match((await show("/nowhere.ini")).stderr, /nowhere\.ini cannot be read: No such file/);
});

test("what Kubernetes says of a service called roomtick is no setting", async (t) => {
  const env = { ROOMTICK_PORT: "tcp://10.0.0.1:7666", ROOMTICK_SERVICE_HOST: "10.0.0.1", ROOMTICK_PORT_7666_TCP_PROTO: "tcp" };
  assert.deepEqual(await show(fileOf(t, "port = 5").path, env), { status: 0, stdout: "port = 5\n", stderr: "" });
});

test("a server runs from a file that the environment names, with paths that start at it", async (t) => {
  const { folder, path } = fileOf(t, `game = my game\n[crier]\nMotto = 'one, "two"'\n`);
  mkdirSync(join(folder, "my game"));
  copyFileSync(crier, join(folder, "my game/crier.so"));
  const server = await serve(t, [], ["env", `ROOMTICK_CONFIG=${path}`]);
  await enterCrier(t, server, { name: "Ada" });
  await server.logged(/Ada has come to <one, "two">/);
});

test("the manual has every setting and no other, and the shipped file uses only those", async (t) => {
  const flags = (await roomtick("serve", "--help")).stdout.match(/(?<=^ {2}--)[\w-]+/gm);
  const documented = readFileSync(join(root, "docs/configuration.md"), "utf8").match(/(?<=^\| `--)[\w-]+/gm);
  assert.deepEqual(documented.sort(), flags.sort());

  const shipped = join(root, "deploy/roomtick.ini");
  assert.equal((await show(shipped)).stdout, "data = /var/lib/roomtick\n");
  const { folder, path } = fileOf(t, readFileSync(shipped, "utf8").replaceAll(/^#(?=[\w[])/gm, ""));
  writeFileSync(join(folder, "password"), "hunter2\r\n");
  const { status, stdout, stderr } = await show(path, {}, "--redis-password", join(folder, "password"));
  assert.deepEqual({ status, stderr }, { status: 0, stderr: "" });
  assert.doesNotMatch(stdout, /hunter2/);
});
