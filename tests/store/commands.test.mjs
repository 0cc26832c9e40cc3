// `roomtick copy` and `roomtick prune`.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";

import { startRedis } from "../support/redis.mjs";
import { binary, root, startServer } from "../support/server.mjs";

const needsSqlite = { skip: spawnSync("sqlite3", ["-version"]).status !== 0 && "needs the sqlite3 program" };
const roomtick = (...words) => spawnSync(binary, words, { encoding: "utf8" });

function refuses(words, why) {
  const { status, stderr } = roomtick(...words);
  assert.notEqual(status, 0);
  assert.match(stderr, /^roomtick: .*\n$/);
  assert.match(stderr, why);
  assert.doesNotMatch(stderr, /sesame/);
}

function gives(words, said) {
  const { status, stdout, stderr } = roomtick(...words);
  assert.deepEqual([status, stderr], [0, ""]);
  assert.match(stdout, said);
}

test("a node's data moves into Redis once, and old boards go from both", needsSqlite, async (t) => {
  const data = mkdtempSync(join(tmpdir(), "roomtick data "));
  t.after(() => rmSync(data, { recursive: true }));
  const redis = await startRedis({ requirepass: "open/sesame" });
  t.after(redis.stop);
  const copy = (url, ...more) => ["copy", "--data", data, "--redis", url, ...more];
  refuses(copy(redis.url), /cannot find .*roomtick\.db/);
  assert.deepEqual(readdirSync(data), []);

  const longAgo = `INSERT INTO boards VALUES (2, 'dots', 'laps', 0, 1, 100, 1, 1);
    INSERT INTO scores VALUES (2, 0, 1, 'ann', 'Ann');`;
  const input = readFileSync(join(root, "tests/store/format1.sql"), "utf8") + longAgo;
  assert.equal(spawnSync("sqlite3", [join(data, "roomtick.db")], { input }).status, 0);
  const server = await startServer(["trails", "--workers", 1, "--data", data]);
  refuses(copy(redis.url), /a server is using it/);
  await server.stop();

  const bare = `redis://127.0.0.1:${redis.port}`;
  refuses(["copy", "--data", data], /--redis/);
  refuses(copy(bare), /needs a password/);
  refuses(copy(`redis://:sesame@127.0.0.1:${redis.port}`), /refuses the user or the password/);
  refuses(copy(`redis://:open/sesame@127.0.0.1:${redis.port}`), /%2F/);
  await redis.command("SET", "roomtick:taken:key", "another");
  refuses(copy(redis.url, "--cluster", "taken"), /already has a cluster/);

  writeFileSync(join(data, "password"), "\ufeffopen/sesame\r\n");
  const counts = /records 1, counters 1, scores 3, ratings 2, bans 1, ledger records 0, and the server's key/;
  gives(copy(bare, "--redis-password", join(data, "password")), counts);
  refuses(copy(redis.url), /already has a cluster/);
  const node = await startServer(["trails", "--workers", 1, "--redis", redis.url]);
  await node.stop();
  assert.equal(new URL(node.url).hash, new URL(server.url).hash);

  refuses(["prune", "--data", data], /--days/);
  for (const place of [["--data", data], ["--redis", redis.url]]) {
    gives(["prune", "--days", "36500", ...place], /: 0\n/);
    gives(["prune", "--days", "90", ...place], /: 1\n/);
  }
  assert.equal(await redis.command("KEYS", "*:board:*[0-9]"), "roomtick:main:s:board:dots:laps:0:0:0");
});
