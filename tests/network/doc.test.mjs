import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { root } from "../support/server.mjs";

test("every test that docs/reliability.md names exists", () => {
  const page = readFileSync(join(root, "docs/reliability.md"), "utf8");
  const groups = [...page.matchAll(/(`\w+\/[\w.]+`(?: and `\S+`)?): ([^;|]+)/g)];
  const quoted = (text) => text.match(/(?<=`)\w[^`]*(?=`)/g);
  assert.ok(groups.length >= 24);
  for (const [, files, names] of groups)
    for (const file of files.split(" and ").flatMap(quoted))
      for (const name of quoted(names))
        assert.match(readFileSync(join(root, "tests", file), "utf8"), new RegExp(`(TEST\\(|test\\(["\`]|void )${name}`), `${file}: ${name}`);
});
