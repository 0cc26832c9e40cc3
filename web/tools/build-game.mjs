#!/usr/bin/env node
// Builds a game's folder into one that `roomtick serve` runs.
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join, resolve } from "node:path";
import { parseArgs } from "node:util";

import { build } from "esbuild";

import { compileWasm, exactMaths, fail, filesIn, includes, root, run } from "./wasm.mjs";

const usage = `usage: build-game.mjs DIR [--out DIR] [--roomtick PROGRAM] [--page-only]

DIR holds NAME.schema, the rules in *.c, and the page in web/index.html and web/main.ts.
Adapters for other protocols go in dialects/*.c.
  --out DIR           Where NAME.so and web/ go (DIR/build)
  --roomtick PROGRAM  With the SDK in web/ beside it ($ROOMTICK, or build/roomtick)
  --page-only         Leaves out NAME.so`;

function readArguments() {
  try {
    const { values, positionals } = parseArgs({
      options: {
        out: { type: "string" },
        roomtick: { type: "string" },
        "page-only": { type: "boolean" },
      },
      allowPositionals: true,
    });
    if (positionals.length === 1) return { ...values, folder: resolve(positionals[0]) };
  } catch {
    // The usage says it all.
  }
  return fail(usage);
}

const given = readArguments();
const { folder } = given;
const out = resolve(given.out ?? join(folder, "build"));
const roomtick = resolve(given.roomtick ?? process.env.ROOMTICK ?? join(root, "build/roomtick"));
const sdk = join(dirname(roomtick), "web");

if (!fs.statSync(folder, { throwIfNoEntry: false })?.isDirectory())
  fail(`${folder} is not a folder`);
const schemas = filesIn(folder, /\.schema$/i);
if (schemas.length !== 1) fail(`${folder} must hold one .schema file, and has ${schemas.length}`);
const sources = filesIn(folder, /\.c$/);
const dialects = join(folder, "dialects");
const adapters = fs.existsSync(dialects) ? filesIn(dialects, /\.c$/) : [];
if (sources.length === 0) fail(`${folder} holds no rules; write them in a .c file`);
for (const needed of [roomtick, join(sdk, "roomtick.wasm")])
  if (!fs.existsSync(needed)) fail(`${needed} is missing; run \`make\` in ${root}`);
fs.mkdirSync(out, { recursive: true });
if (fs.realpathSync(out) === fs.realpathSync(folder))
  fail("--out must not be the game's own folder");

const generated = fs.mkdtempSync(join(tmpdir(), "roomtick-build-"));
process.on("exit", () => fs.rmSync(generated, { recursive: true }));
/** @type {(...words: string[]) => void} */
const generate = (...words) => run(roomtick, ["gen", schemas[0], ...words], "", "ignore");
generate("--out", generated);
const name = basename(filesIn(generated, /\.h$/)[0], ".h");

function buildLibrary() {
  const flags = ["-O2", "-g", "-Wall", "-shared", "-fPIC", "-fvisibility=hidden", ...exactMaths];
  const words = [...flags, ...includes, "-I", generated, ...sources, ...adapters, "-lm"];
  run(process.env.CC ?? "cc", [...words, "-o", join(out, `${name}.so`)]);
}

/** @param {string} page */
function buildSteps(page) {
  const helpers = ["web/wasm/steps.c", "src/base/maths.c", "src/base/text.c", "src/schema/map.c"];
  compileWasm(
    join(page, "rules.wasm"),
    [
      "-O2",
      "-DRT_PREDICT",
      "-I",
      generated,
      ...sources,
      ...helpers.map((file) => join(root, file)),
    ],
    "; steer_ and move_ run in browsers too, where there is no room to call",
  );
}

/** @type {(from: string, page: string) => Promise<void>} */
async function buildPage(from, page) {
  const module = join(from, `${name}.generated.ts`);
  generate("--ts", module);
  /** @type {(path: string) => boolean} */
  const filter = (path) => !/\.ts$|[/\\](node_modules|\.[^/\\]*)$/.test(path);
  fs.cpSync(from, page, { recursive: true, dereference: true, filter });
  fs.copyFileSync(join(sdk, "roomtick.wasm"), join(page, "roomtick.wasm"));
  if (/^ {2}predicted: true,$/m.test(fs.readFileSync(module, "utf8"))) buildSteps(page);
  await build({
    entryPoints: [join(from, "main.ts")],
    outfile: join(page, "main.js"),
    alias: { roomtick: join(sdk, "index.js"), "roomtick/kit": join(sdk, "kit.js") },
    bundle: true,
    format: "esm",
    target: "es2022",
    minify: true,
    sourcemap: true,
  }).catch(() => fail("the page does not build"));
}

if (!given["page-only"]) buildLibrary();
if (fs.existsSync(join(folder, "web"))) await buildPage(join(folder, "web"), join(out, "web"));
if (!given["page-only"]) console.log(`Built. Run it with: ${roomtick} serve ${out}`);
