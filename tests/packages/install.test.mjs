// What `cmake --install` lays out works from wherever it is put.
import assert from "node:assert/strict";
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";

import { binary } from "../support/server.mjs";
import { assertPlayed, run, scratch, start } from "./outside.mjs";

const built = dirname(binary);
const prefix = join(scratch, "moved");
await run(["cmake", "--install", built, "--prefix", join(scratch, "installed")]);
fs.renameSync(join(scratch, "installed"), prefix);

test("the program, pkg-config and npm agree on the version", async () => {
  const { version } = JSON.parse(fs.readFileSync(join(prefix, "lib/roomtick/web/package.json")));
  const env = { ...process.env, PKG_CONFIG_PATH: join(prefix, "lib/pkgconfig") };
  assert.equal(await run([join(prefix, "bin/roomtick"), "--version"]), `roomtick ${version}\n`);
  const versions = await run(["pkg-config", "--modversion", "roomtick", "roomtick-client"], { env });
  assert.equal(versions, `${version}\n${version}\n`);
});

test("no link leads out of it", () => {
  const links = (folder) =>
    fs.readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
      const path = join(folder, entry.name);
      return entry.isDirectory() ? links(path) : entry.isSymbolicLink() ? [path] : [];
    });
  const targets = links(prefix).map((link) => fs.realpathSync(link));
  assert.deepEqual(targets, [fs.realpathSync(join(prefix, "lib/roomtick/roomtick"))]);
});

test("the program serves its own copy of a game", async (t) => {
  fs.writeFileSync(join(prefix, "lib/roomtick/games/trails/web/index.html"), "moved");
  const words = [join(prefix, "bin/roomtick"), "serve", "trails", "--port", "0", "--workers", "1"];
  const { found } = await start(t, words, /serving at (\S+)\s/);
  assert.equal(await (await fetch(new URL("/games/trails/", found))).text(), "moved");
});

test("an embedded server finds the SDK beside its library, and seats a client", async (t) => {
  fs.writeFileSync(join(prefix, "lib/roomtick/web/index.js"), "moved");
  const env = { ...process.env, LD_LIBRARY_PATH: join(prefix, "lib/roomtick") };
  const programs = join(built, "tests/packages");
  const words = [join(programs, "packages_server"), "embedded"];
  const { found } = await start(t, words, /ready at (\S+)\s/, { env });
  assert.equal(await (await fetch(new URL("/sdk/index.js", found))).text(), "moved");
  assertPlayed(await run([join(programs, "packages_client"), found]));
});
