// What the build scripts share: running programs, and compiling C to WebAssembly.
import { spawnSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const root = fileURLToPath(new URL("../..", import.meta.url));
export const includes = ["-I", join(root, "include")];
/** Fused multiply-adds round differently, and every machine must agree to the bit. */
export const exactMaths = ["-ffp-contract=off", "-fno-math-errno"];

/** @type {(message: string) => never} */
export function fail(message) {
  console.error(message);
  process.exit(1);
}

/**
 * The program has said what is wrong by the time this ends the script.
 * @type {(program: string, words: string[], advice?: string, output?: "inherit" | "ignore") => void}
 */
export function run(program, words, advice = "", output = "inherit") {
  const { error, status } = spawnSync(program, words, { stdio: ["ignore", output, "inherit"] });
  if (error) fail(`cannot run ${program}: ${error.message}`);
  if (status !== 0) fail(`${program} failed${advice}`);
}

/** @type {(folder: string, pattern: RegExp) => string[]} */
export const filesIn = (folder, pattern) =>
  readdirSync(folder)
    .filter((name) => !name.startsWith(".") && pattern.test(name))
    .sort()
    .map((name) => join(folder, name));

const wasmFlags = [
  ...["--target=wasm32-wasi", "--sysroot=/usr", "-D_GNU_SOURCE"],
  ...["-mbulk-memory", "-mnontrapping-fptoint", "-msign-ext"],
  ...[...exactMaths, ...includes, "-I", join(root, "src")],
];

/** @type {(out: string, words: string[]) => void} */
export function compileObject(out, words) {
  run("clang", [...wasmFlags, "-c", ...words, "-o", out]);
}

/**
 * The stack comes first in memory, so that overflowing it traps.
 * @type {(out: string, words: string[], advice?: string) => void}
 */
export function compileWasm(out, words, advice) {
  const linking = "-Wl,--stack-first,-z,stack-size=1048576,--max-memory=1073741824,--strip-debug";
  run("clang", [...wasmFlags, "-mexec-model=reactor", linking, ...words, "-o", out], advice);
  const facts = ["--zero-filled-memory", "--low-memory-unused"];
  const strip = ["--strip-debug", "--strip-producers", "--strip-target-features"];
  run("wasm-opt", ["-Oz", "--converge", ...facts, ...strip, out, "-o", out]);
}
