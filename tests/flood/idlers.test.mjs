// A server with few open files, beside more idle connections than that. flood.slow.mjs has the rest.
import assert from "node:assert/strict";
import { appendFileSync, copyFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { enter, enterRelay, library, Relay, scratch, serve, until } from "../survive/stage.mjs";
import { idlers, LAST_WORDS, withFiles } from "./floods.mjs";
import { holdings } from "./processes.mjs";

const FILES = 128;

test("idle connections of each kind make way, and never take the last file", async (t) => {
  const server = await serve(t, [library("relay"), "--workers", 1, "--max-load", 1], withFiles(FILES));
  const match = await enterRelay(t, server);
  for (const [kind, words] of Object.entries(LAST_WORDS)) {
    const flood = idlers(t, server.port, words);
    await flood.open(2 * FILES);
    await until(() => {
      for (const { files } of holdings(server).values()) assert.ok(files < FILES, kind);
      return flood.ended >= FILES + FILES / 2;
    });
    assert.equal((await fetch(`${server.origin}/healthz`, { headers: { connection: "close" } })).status, 200, kind);
    await (await enterRelay(t, server)).leave();
    await match.exchange();
    flood.close();
  }

  let refusal;
  let joined = 0;
  while (!refusal) await enter(t, server, Relay).then(() => joined++, (error) => (refusal = error));
  assert.equal(refusal.reason, "full");
  assert.match(refusal.message, /takes no more connections/);
  assert.ok(joined > FILES / 4, `${joined} joined`);
  await match.exchange();
});

test("old code is unloaded, and can be loaded again", async (t) => {
  const file = join(scratch(t), "relay.so");
  copyFileSync(library("relay"), file);
  const server = await serve(t, [file, "--workers", 1]);
  const room = await enterRelay(t, server);
  const [{ pid }] = await server.admin("workers");
  for (const [index, build] of ["a", "b", "c", "d", "e", "a", "e", "a"].entries()) {
    const edition = "ace".includes(build) ? 2 : 1;
    copyFileSync(library(edition === 2 ? "relay_second" : "relay"), file);
    appendFileSync(file, build);
    await server.admin("reload", "relay");
    await room.exchange();
    await until(() => room.state.edition === edition);
    assert.equal(holdings(server).get(pid).libraries, 2, `after reload ${index}`);
  }
});
