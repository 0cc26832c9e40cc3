// A room that one compiler's build recorded replays to the same hash in the other's.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";

const root = fileURLToPath(new URL("../..", import.meta.url));
const binary = resolve(process.env.ROOMTICK ?? join(root, "build/roomtick"));
const scratch = fs.mkdtempSync(join(tmpdir(), "roomtick-compilers-"));
process.on("exit", () => fs.rmSync(scratch, { recursive: true }));

const run = (program, ...words) => execFileSync(program, words, { cwd: scratch, encoding: "utf8" });
const read = (name) => fs.readFileSync(join(scratch, name));
const sources = ["src/base", "src/schema", "src/room"]
  .flatMap((layer) => fs.readdirSync(join(root, layer)).map((name) => join(root, layer, name)))
  .filter((path) => /\.c$/.test(path) && !/\/generat\w+\.c$/.test(path))
  .concat(["scramble_game.c", "replay_tool.c"].map((name) => join(root, "tests/room", name)));
const flags = ["-std=c11", "-O2", "-ffp-contract=off", "-D_GNU_SOURCE", "-I."].concat(
  ["include", "src", "tests"].map((folder) => `-I${join(root, folder)}`),
);

test("gcc and clang replay each other's journals to the same hash", () => {
  run(binary, "gen", join(root, "tests/room/scramble.schema"), "--out", scratch);
  const tools = ["gcc", "clang"].map((compiler) => {
    run(compiler, ...flags, ...sources, "-lm", "-o", `by-${compiler}`);
    return (verb, name) =>
      run(join(scratch, `by-${compiler}`), verb, `${name}.checkpoint`, `${name}.journal`);
  });
  const [gcc, clang] = tools;
  const recorded = gcc("record", "gcc");
  assert.match(recorded, /^2\d{4} ticks, hash [0-9a-f]{16}\n$/);
  assert.equal(clang("replay", "gcc"), recorded);
  assert.equal(clang("record", "clang"), recorded);
  assert.equal(gcc("replay", "clang"), recorded);
  assert.ok(read("gcc.checkpoint").equals(read("clang.checkpoint")));
  assert.ok(read("gcc.journal").equals(read("clang.journal")));
});

test("the manual's game compiles", () => {
  const manual = fs.readFileSync(join(root, "docs/rules.md"), "utf8");
  const [schema, rules] = [...manual.matchAll(/^```c?\n(.*?)^```$/gms)].map((block) => block[1]);
  fs.writeFileSync(join(scratch, "coins.schema"), schema);
  fs.writeFileSync(join(scratch, "coins.c"), rules);
  run(binary, "gen", "coins.schema");
  run("gcc", ...flags, "-Wall", "-Werror", "-c", "coins.c");
  assert.match(run("nm", "coins.o"), / rt_this_game\n/);
});
