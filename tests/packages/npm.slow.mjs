// The npm package in a project of the user's own, under Vite and in Node.
import assert from "node:assert/strict";
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";

import { startBrowser } from "../support/browser.mjs";
import { binary, root } from "../support/server.mjs";
import { copyProject, openRoom, publish, run, scratch, serveDots, start } from "./outside.mjs";

async function tarball() {
  const printed = await run(["npm", "pack", "--json", join(dirname(binary), "web")]);
  return join(scratch, JSON.parse(printed)[0].filename);
}

const gitUrl = async () => `git+${pathToFileURL(await publish())}`;

for (const [source, vite] of [
  [tarball, "vite@7"],
  [tarball, "vite@8"],
  [gitUrl, "vite@7"],
])
  test(`from its ${source.name}, with ${vite}`, async (t) => {
    const cwd = copyProject("vite");
    fs.writeFileSync(join(cwd, "package.json"), '{ "type": "module" }');
    await run(["npm", "install", "--no-audit", await source(), vite, "ws"], { cwd });
    await run([binary, "gen", "dots.schema", "--ts", "dots.generated.ts"], { cwd });
    const server = await serveDots(t);
    const browser = await startBrowser();
    t.after(() => browser.close());

    const program = [process.execPath, "node_modules/vite/bin/vite.js"];
    await run([...program, "build"], { cwd });
    for (const mode of ["dev", "preview"])
      await t.test(`a page plays under \`vite ${mode}\``, async (t) => {
        const env = { ...process.env, NO_COLOR: "1" };
        const words = [...program, mode, "--host", "127.0.0.1"];
        const { found } = await start(t, words, /Local: +(\S+)\s/, { cwd, env });
        const page = await openRoom(browser, `${found}?server=${server.origin}`);
        await page.waitForFunction(() => window.room.mine("Dot").x === 512);
        await page.close();
      });

    await t.test("its types check, and Node joins", async () => {
      const tsc = [process.execPath, join(root, "node_modules/typescript/bin/tsc"), "--strict"];
      const flags = ["--target", "es2022", "--moduleResolution", "bundler", "--module", "es2022"];
      await run([...tsc, ...flags, "main.ts"], { cwd });
      assert.equal(await run([process.execPath, "in_node.mjs", server.url], { cwd }), "Node\n");
    });
  });
