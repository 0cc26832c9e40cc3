// build-sdk.mjs core|script|types OUT: builds that part of the npm package in the folder OUT.
import { copyFileSync, mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";

import { build } from "esbuild";

import { compileObject, compileWasm, fail, filesIn, root, run } from "./wasm.mjs";

const coreSources = {
  "src/base": /\.c$/,
  "src/schema": /^(?!gen).*\.c$/,
  "src/room": /^(rules|post)\.c$/,
  "src/sync": /^(frame|track|edit|mirror)\.c$/,
  "src/link": /^(?!noise|packet|stream).*\.c$/,
  "src/client": /^(?!dialer).*\.c$/,
  "web/wasm": /^(bridge|libc|no_datagrams)\.c$/,
};

/** These keep their inlining; all else is made as small as it can be. */
const runsForEachEntity = /\/(view|mirror|track|bits)\.c$/;

/** @type {Record<string, (out: string) => void | Promise<void>>} */
const parts = {
  core(out) {
    const sources = Object.entries(coreSources).flatMap(([folder, pattern]) =>
      filesIn(join(root, folder), pattern),
    );
    const flags = ["-std=c11", "-flto", "-Wall", "-Wextra", "-DRT_TERSE_PARSER"];
    const scratch = mkdtempSync(join(tmpdir(), "roomtick-core-"));
    process.on("exit", () => rmSync(scratch, { recursive: true }));
    const inputs = sources.map((source) => {
      if (!runsForEachEntity.test(source)) return source;
      const object = join(scratch, `${basename(source)}.o`);
      compileObject(object, [...flags, "-Os", source]);
      return object;
    });
    const inlinesOnlyToShrink = "-Wl,-mllvm,-inline-threshold=0";
    compileWasm(join(out, "roomtick.wasm"), [...flags, "-Oz", inlinesOnlyToShrink, ...inputs]);
  },

  async script(out) {
    await build({
      entryPoints: { index: join(root, "web/src/index.ts"), kit: join(root, "web/kit/index.ts") },
      outdir: out,
      external: ["roomtick"],
      bundle: true,
      format: "esm",
      target: "es2022",
      minify: true,
      sourcemap: true,
    });
    copyFileSync(join(root, "web/package.json"), join(out, "package.json"));
    copyFileSync(join(root, "LICENSE"), join(out, "LICENSE"));
  },

  types(out) {
    const tsc = join(root, "node_modules/typescript/bin/tsc");
    const project = join(root, "web/tsconfig.json");
    run(process.execPath, [tsc, "-p", project, "--outDir", join(out, "types")]);
  },
};

const [part, out] = process.argv.slice(2);
if (!Object.hasOwn(parts, part) || !out) fail("usage: build-sdk.mjs core|script|types OUT");
mkdirSync(out, { recursive: true });
await parts[part](out);
