// docs/cli.md quotes the program's help. With UPDATE=1, this brings the quotations up to date.
import assert from "node:assert/strict";
import * as fs from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { root } from "../support/server.mjs";
import { succeed } from "./workshop.mjs";

const path = join(root, "docs/cli.md");

test("docs/cli.md has the help of every command, as UPDATE=1 would write it", async () => {
  const page = fs.readFileSync(path, "utf8");
  const [head, ...sections] = page.split(/^(?=## )/m);
  const overview = await succeed(root, "--help");
  const commands = [...overview.matchAll(/^ {2}(\w+) /gm)].map(([, name]) => name);
  const nameOf = (section) => /^## (.*)/.exec(section)[1];
  assert.deepEqual(sections.map(nameOf), commands);

  const quote = (text, help) =>
    text.replace(/^```text\n[^]*?^```$/m, () => `\`\`\`text\n${help}\`\`\``);
  let expected = quote(head, overview);
  for (const section of sections) {
    const help = await succeed(root, nameOf(section), "--help");
    assert.match(section, /^```text$/m);
    // docs/configuration.md has the settings of `serve`.
    const shown = nameOf(section) === "serve" ? help.replace(/\n {2}--[^]*/, "") : help;
    expected += quote(section, shown);
  }
  if (process.env.UPDATE) fs.writeFileSync(path, expected);
  else assert.equal(page, expected);
});

test("docs/testing.md shows a test of the turns template", () => {
  const page = fs.readFileSync(join(root, "docs/testing.md"), "utf8");
  const [, source, code] = /^<!-- (\S+) -->\n```c\n([^]*?)^```/m.exec(page);
  assert.ok(fs.readFileSync(join(root, source), "utf8").includes(code));
});
