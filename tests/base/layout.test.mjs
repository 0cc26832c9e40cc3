// The tree as the manual describes it.
import assert from "node:assert/strict";
import { existsSync, readFileSync, readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";

import { root } from "../support/server.mjs";

const read = (path) => readFileSync(join(root, path), "utf8");
const filesIn = (folder, ending) =>
  readdirSync(join(root, folder), { withFileTypes: true }).flatMap((entry) =>
    entry.isDirectory() ? filesIn(join(folder, entry.name), ending) : ending.test(entry.name) ? [join(folder, entry.name)] : [],
  );
const found = (text, pattern) => Array.from(text.matchAll(pattern), (match) => match[1]);

const layers = found(read("docs/developing.md"), /^\| `src\/(\w+)` \|/gm);
const layersUsedBy = (file) => found(read(file), /^#include ["<](\w+)\//gm).filter((name) => layers.includes(name));

test("each folder of src includes only from those above it in the manual", () => {
  assert.deepEqual([...layers].sort(), readdirSync(join(root, "src")).sort());
  for (const [height, layer] of layers.entries())
    for (const file of filesIn(join("src", layer), /\.[ch]$/))
      assert.deepEqual(layersUsedBy(file).filter((name) => layers.indexOf(name) > height), [], file);
});

test("games, examples and the public headers include nothing from src", () => {
  for (const file of ["games", "examples", "templates", "include"].flatMap((folder) => filesIn(folder, /\.[ch]$/)))
    assert.deepEqual(layersUsedBy(file).filter((name) => !existsSync(join(root, dirname(file), name))), [], file);
});

test("every link in the manual leads to a file and a heading", () => {
  const prose = (file) => read(file).replace(/^```[^]*?^```/gm, "");
  const anchors = (file) => found(prose(file), /^#+ (.*)/gm).map((title) => title.toLowerCase().replace(/[^\w -]/g, "").replaceAll(" ", "-"));
  const broken = ["README.md", "CONTRIBUTING.md", "CHANGELOG.md", ...filesIn("docs", /\.md$/)].flatMap((file) =>
    found(prose(file), /\]\((?!https?:)([^)]+)\)/g)
      .filter((link) => {
        const [path, anchor] = link.split("#");
        const target = path ? join(dirname(file), path) : file;
        return !existsSync(join(root, target)) || (anchor && !anchors(target).includes(anchor));
      })
      .map((link) => `${file}: ${link}`),
  );
  assert.deepEqual(broken, []);
});
