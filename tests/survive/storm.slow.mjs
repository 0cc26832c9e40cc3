// Storms from STORM_SEEDS seeds, 300 unless given, on each bundled game and on owned entities.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { test } from "node:test";

import { binary, root } from "../support/server.mjs";

for (const [name, game] of [["the bundled games", []], ["cursors", [join(root, "examples/cursors")]]])
  test(`no storm harms ${name}`, () => {
    assert.equal(spawnSync(binary, ["sim", ...game, "--storm", process.env.STORM_SEEDS ?? "300"], { stdio: "inherit" }).status, 0);
  });
