// A real server whose ledger reaches its quota.
import assert from "node:assert/strict";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";

import WebSocket from "ws";

import { connect, loadGame } from "../support/sdk.mjs";
import { startServer } from "../support/server.mjs";
import { records } from "./wallets.mjs";

test("a full ledger says so once, and play goes on", async (t) => {
  const home = mkdtempSync(join(tmpdir(), "roomtick-quota-"));
  t.after(() => rmSync(home, { recursive: true }));
  // Each room records its schema, so this one fills a MiB in 18 rooms.
  const schema = join(home, "bulky/bulky.schema");
  mkdirSync(join(home, "bulky"));
  const enums = Array.from({ length: 8 }, (_, i) => {
    const names = Array.from({ length: 250 }, (_, k) => `name_${i}_${k}_`.padEnd(28, "x"));
    return `enum Kind${i} { ${names.join(", ")} }`;
  });
  writeFileSync(schema, `game bulky\nseats 1\nledger\nentity Pin max 1 owned { x: bool }\n${enums.join("\n")}`);
  const Bulky = await loadGame(schema);
  const server = await startServer([join(home, "bulky"), "--workers", 1, "--ledger-quota", 1]);
  t.after(() => server.stop());

  const play = async () => {
    const room = await connect(server.url, { WebSocket }).join(Bulky);
    await room.spawn("Pin", {});
    await room.leave();
  };
  const refused = async () =>
    Number(/outcome="over_quota"} (\d+)/.exec(await (await fetch(`${server.origin}/metrics`)).text())[1]);
  for (let rooms = 0; (await refused()) < 2; rooms++) {
    assert.ok(rooms < 200, "the ledger never filled");
    await play();
  }
  await play();
  assert.equal(server.log().match(/raise --ledger-quota/g).length, 1);
  const bytes = JSON.stringify(await records(server)).length;
  assert.ok(bytes > 2 ** 20 && bytes < 2 ** 20 + 70000, `${bytes} bytes`);
});
