import assert from "node:assert/strict";
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { binary, startServer } from "../support/server.mjs";
import { roomtick, scratch } from "./program.mjs";

const SUMMARY = ["joined", "failed", "dropped", "resumed", "desyncs", "client_ticks", "bytes_down", "bytes_up", "longest_gap_ms"];

function assertComplains({ status, stdout, stderr }, pattern) {
  assert.notEqual(status, 0);
  assert.equal(stdout, "");
  assert.match(stderr, /^roomtick: [^\n]*\n$/);
  assert.match(stderr, pattern);
}

test("a mistake is one clear line and a failure", async (t) => {
  const folder = scratch(t);
  writeFileSync(join(folder, "notes.txt"), "not a library");
  const serve = ["serve", "--port", 0, "--data", join(folder, "data")];
  for (const [args, pattern] of [
    [["srve"], /no command `srve`/],
    [["serve", "--prot", 1], /no flag --prot; did you mean --port\?/],
    [["serve", "--port"], /write --port N/],
    [["serve", "--port", "80x"], /--port takes a whole number from 0 to 65535/],
    [[...serve, "chess"], /no game "chess".*trails/],
    [[...serve, folder], /holds no game's library/],
    [[...serve, join(folder, "notes.txt")], /cannot load .*notes\.txt/],
    [[...serve, "arena", "ARENA"], /two games are called arena/],
    [[...serve, "arena", "--set", "chess.x=1"], /names no game/],
    [[...serve, "arena", "--set", "arena.x=1"], /no option `x`/],
    [["bots"], /write `roomtick bots URL`/],
    [["bots", "http://"], /is not a URL/],
    [["sim", "arena", "--transport", "tcp"], /udp, ws or any/],
    [["sim", "arena", "--net", "lag=5"], /no option `lag`; use rtt, jitter, loss, dup/],
    [["sim", "arena", "--net", "loss=101"], /`loss` takes a number in 0\.\.100/],
  ]) {
    assertComplains(await roomtick(...args), pattern);
  }
});

test("a port that is in use, even for UDP alone, is named", async (t) => {
  const socket = createSocket("udp4").bind(0, "127.0.0.1");
  await once(socket, "listening");
  t.after(() => socket.close());
  const { port } = socket.address();
  assertComplains(await roomtick("serve", "--port", port, "--data", scratch(t)), new RegExp(`port ${port} is in use`));
});

test("the key lasts, is private, survives an editor, and is never replaced when damaged", async (t) => {
  const data = join(scratch(t), "deep", "data");
  const file = join(data, "server.key");
  async function keyOfARun() {
    const server = await startServer(["arena", "--data", data]);
    await server.stop();
    return new URL(server.url).hash;
  }
  const key = await keyOfARun();
  assert.match(key, /^#key=[\w-]{43}$/);
  assert.equal(statSync(file).mode & 0o777, 0o600);
  const text = readFileSync(file, "utf8");
  writeFileSync(file, `\uFEFF\r\n${text.replaceAll("\n", " \r\n")}\r\n`);
  assert.equal(await keyOfARun(), key);

  writeFileSync(file, text.slice(0, -9));
  assertComplains(await roomtick("serve", "--port", 0, "--data", data), /server\.key is damaged/);
  assert.equal(readFileSync(file, "utf8"), text.slice(0, -9));
});

test("a key file of format 1 gives its public key", async (t) => {
  // The first key pair of RFC 7748, section 6.1.
  const secret = "77076d0a7318a57d3c16c17251b26645df4c2f87ebc0992ab177fba51db92c2a";
  const expected = "8520f0098930a754748b7ddcb43ef75a0dbf3a0d26381af4eba4a98eaa9b4e6a";
  const text = (hex) => Buffer.from(hex, "hex").toString("base64url");
  const data = scratch(t);
  writeFileSync(join(data, "server.key"), `roomtick-key 1\n${text(secret)}\n`);
  const server = await startServer(["arena", "--data", data]);
  await server.stop();
  assert.equal(new URL(server.url).hash, `#key=${text(expected)}`);
});

test("a game is named by its bundled name, its folder or its library", async () => {
  const folder = join(dirname(binary), "games/arena");
  const runs = [];
  for (const game of ["Arena", folder, join(folder, "arena.so")]) {
    runs.push((await roomtick("sim", game, "--seconds", 1, "--json")).stdout);
  }
  assert.equal(JSON.parse(runs[0]).joined, 8);
  assert.equal(new Set(runs).size, 1);
});

test("every bundled game survives a very bad network, and one seed gives one run", async () => {
  const net = ["--net", "rtt=120,jitter=60,loss=25,dup=10", "--clients", 5, "--seconds", 12, "--json"];
  for (const game of ["arena", "trails", "orbit"]) {
    const outputs = [];
    for (const [seed, transport] of [[1, "udp"], [1, "udp"], [2, "udp"], [3, "ws"]]) {
      const { status, stdout, stderr } = await roomtick("sim", game, "--seed", seed, "--transport", transport, ...net);
      assert.deepEqual({ status, stderr }, { status: 0, stderr: "" });
      const summary = JSON.parse(stdout);
      for (const key of SUMMARY) assert.equal(typeof summary[key], "number", key);
      assert.ok(summary.joined === 5 && summary.desyncs === 0 && summary.hashes_checked > 10, stdout);
      outputs.push(stdout);
    }
    assert.equal(outputs[0], outputs[1]);
    assert.notEqual(outputs[0], outputs[2]);
  }
});
