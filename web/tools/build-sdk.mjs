// build-sdk.mjs core|script|package|types|all OUT: builds that part of the npm package in OUT.
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { join, relative } from "node:path";

import { build } from "esbuild";
import { minify } from "terser";

import { reorderFunctions } from "./reorder.mjs";
import { compileObject, fail, filesIn, root, run } from "./wasm.mjs";
import { wasmFlags, wasmLinking, wasmShrinking } from "./wasm.mjs";

const coreSources = {
  "src/base": /\.c$/,
  "src/schema": /^(?!gen).*\.c$/,
  "src/room": /^(rules|post)\.c$/,
  "src/sync": /^(frame|track|edit|mirror)\.c$/,
  "src/link": /^(?!noise|packet).*\.c$/,
  "src/client": /^(?!dialer).*\.c$/,
  "web/wasm": /^(bridge|libc)\.c$/,
};

/** These are compiled as one and keep their inlining; all else is made as small as it can be. */
const runForEachEntity = [
  "src/base/bits.c",
  "src/sync/track.c",
  "src/client/view.c",
];

/** Even -Oz trades some size for speed. */
const forSize = [
  ...["-inline-threshold=-30", "-disable-lsr", "-enable-pre=false"],
  ...["-disable-machine-sink", "-disable-branch-fold"],
];
/** Nothing is optimised before the linker sees the whole. */
const smallest = [
  ...["-Oz", "-Xclang", "-disable-llvm-passes"],
  ...forSize.map((option) => `-Wl,-mllvm,${option}`),
];
/** Binaryen lays out branches and loops in fewer bytes than LLVM does. */
const layOutAgain = ["--flatten", "--rereloop", "-Oz"];

/** Those of `wasmFlags`, which a module's text does not name. */
const features = ["--enable-bulk-memory", "--enable-nontrapping-float-to-int", "--enable-sign-ext"];

/** @type {Record<string, (out: string) => void | Promise<void>>} */
const parts = {
  core(out) {
    const sources = Object.entries(coreSources).flatMap(([folder, pattern]) =>
      filesIn(join(root, folder), pattern),
    );
    const flags = ["-std=c11", "-flto", "-Wall", "-Wextra", "-DRT_TERSE_PARSER"];
    const scratch = fs.mkdtempSync(join(tmpdir(), "roomtick-core-"));
    process.on("exit", () => fs.rmSync(scratch, { recursive: true }));
    const hot = join(scratch, "hot.o");
    const included = runForEachEntity.flatMap((source) => ["-include", join(root, source)]);
    compileObject(hot, [...flags, "-Oz", ...included, "-xc", "/dev/null"]);
    const cold = sources.filter((path) => !runForEachEntity.includes(relative(root, path)));
    const core = join(scratch, "core.wasm");
    run("clang", [...wasmFlags, ...wasmLinking, ...flags, ...smallest, hot, ...cold, "-o", core]);
    const shrinking = ["-Oz", ...layOutAgain, ...layOutAgain, ...wasmShrinking];
    run("wasm-opt", [...shrinking, core, "-o", core]);
    const text = join(scratch, "core.wat");
    run("wasm-dis", [core, "-o", text]);
    fs.writeFileSync(text, reorderFunctions(fs.readFileSync(text, "utf8")));
    run("wasm-opt", [...features, ...wasmShrinking, text, "-o", join(out, "roomtick.wasm")]);
  },

  async script(out) {
    await build({
      entryPoints: Object.entries({ index: "src", kit: "kit", wallet: "wallet" })
        .map(([out, folder]) => ({ in: join(root, "web", folder, "index.ts"), out }))
        .filter((entry) => fs.existsSync(entry.in)),
      outdir: out,
      external: ["roomtick"],
      bundle: true,
      format: "esm",
      target: "es2022",
      minify: true,
      sourcemap: true,
    });
    // Terser takes another 3% off what every page loads.
    const script = join(out, "index.js");
    const sourceMap = { content: fs.readFileSync(`${script}.map`, "utf8"), url: "index.js.map" };
    const options = { module: true, compress: { passes: 2 }, sourceMap };
    const { code, map } = await minify(fs.readFileSync(script, "utf8"), options);
    fs.writeFileSync(script, `${code}\n`);
    fs.writeFileSync(`${script}.map`, String(map));
  },

  package(out) {
    // The checkout is the package too, for installing from git, with these files in build/npm.
    const manifest = fs.readFileSync(join(root, "package.json"), "utf8").replaceAll("build/npm/", "");
    const published = { ...JSON.parse(manifest), scripts: undefined, devDependencies: undefined };
    fs.writeFileSync(join(out, "package.json"), JSON.stringify(published, null, 2) + "\n");
    fs.copyFileSync(join(root, "LICENSE"), join(out, "LICENSE"));

    // Vite's development server moves a package's scripts away from its other files.
    const core = fs.readFileSync(join(out, "roomtick.wasm"), "base64");
    const script = fs.readFileSync(join(out, "index.js"), "utf8").replace(/^\/\/# source.*\n/m, "");
    const inline = script.replace('"./roomtick.wasm"', `"data:application/wasm;base64,${core}"`);
    if (inline === script) fail("the SDK no longer names ./roomtick.wasm");
    fs.writeFileSync(join(out, "development.js"), inline);
  },

  types(out) {
    const tsc = join(root, "node_modules/typescript/bin/tsc");
    const project = join(root, "web/tsconfig.json");
    run(process.execPath, [tsc, "-p", project, "--outDir", join(out, "types")]);
  },
};

const [part, out] = process.argv.slice(2);
const chosen = Object.keys(parts).filter((name) => part === name || part === "all");
if (chosen.length === 0 || !out) fail("usage: build-sdk.mjs core|script|package|types|all OUT");
fs.mkdirSync(out, { recursive: true });
for (const name of chosen) await parts[name](out);
