// A manifest holds only ids, so a client must have the tables that the server has.
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { root } from "../support/server.mjs";

const tables = ["pieces.txt", "loadouts.c", "web/content.ts"];
const read = (file) => readFileSync(join(root, "games/fog", file), "utf8");

test("the schema's content is the hash of the tables", () => {
  const text = tables.map((file) => read(file).replace(/\s+/g, "")).join("\n");
  const hash = createHash("sha256").update(text).digest("hex").slice(0, 16);
  const [, declared] = /content:.* = "(.*)"/.exec(read("fog.schema"));
  assert.equal(declared, hash, `a table has changed: set content to "${hash}" in fog.schema`);
});
