// build-sdk.mjs core|script|types OUT: builds that part of the npm package in the folder OUT.
import { copyFileSync, existsSync, mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, relative } from "node:path";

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

/** These are compiled as one and keep their inlining; all else is made as small as it can be. */
const runForEachEntity = [
  "src/base/bits.c",
  "src/sync/track.c",
  "src/sync/mirror.c",
  "src/client/view.c",
];

/** Even -Oz trades some size for speed. */
const forSize = ["-inline-threshold=-30", "-disable-lsr", "-enable-pre=false"];
const smallest = ["-Oz", ...forSize.map((option) => `-Wl,-mllvm,${option}`)];

/** @type {Record<string, (out: string) => void | Promise<void>>} */
const parts = {
  core(out) {
    const sources = Object.entries(coreSources).flatMap(([folder, pattern]) =>
      filesIn(join(root, folder), pattern),
    );
    const flags = ["-std=c11", "-flto", "-Wall", "-Wextra", "-DRT_TERSE_PARSER"];
    const scratch = mkdtempSync(join(tmpdir(), "roomtick-core-"));
    process.on("exit", () => rmSync(scratch, { recursive: true }));
    const hot = join(scratch, "hot.o");
    const included = runForEachEntity.flatMap((source) => ["-include", join(root, source)]);
    compileObject(hot, [...flags, "-Os", ...included, "-xc", "/dev/null"]);
    const cold = sources.filter((path) => !runForEachEntity.includes(relative(root, path)));
    compileWasm(join(out, "roomtick.wasm"), [...flags, ...smallest, hot, ...cold]);
  },

  async script(out) {
    await build({
      entryPoints: Object.entries({ index: "src", kit: "kit", wallet: "wallet" })
        .map(([out, folder]) => ({ in: join(root, "web", folder, "index.ts"), out }))
        .filter((entry) => existsSync(entry.in)),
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
