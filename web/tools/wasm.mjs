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
 * @type {(program: string, words: string[]) => void}
 */
export function run(program, words) {
  const { error, status } = spawnSync(program, words, { stdio: ["ignore", "inherit", "inherit"] });
  if (error) fail(`cannot run ${program}: ${error.message}`);
  if (status !== 0) fail(`${program} failed`);
}

/** @type {(folder: string, pattern: RegExp) => string[]} */
export const filesIn = (folder, pattern) =>
  readdirSync(folder)
    .filter((name) => !name.startsWith(".") && pattern.test(name))
    .sort()
    .map((name) => join(folder, name));

export const wasmFlags = [
  ...["--target=wasm32-wasi", "--sysroot=/usr", "-D_GNU_SOURCE"],
  ...["-mbulk-memory", "-mnontrapping-fptoint", "-msign-ext"],
  ...[...exactMaths, ...includes, "-I", join(root, "src")],
];

/** The stack comes first in memory, so that overflowing it traps. */
export const wasmLinking = [
  "-mexec-model=reactor",
  "-Wl,--stack-first,-z,stack-size=1048576,--max-memory=1073741824,--strip-debug",
];

/** For wasm-opt. */
export const wasmShrinking = [
  ...["-Oz", "--converge", "--zero-filled-memory", "--low-memory-unused"],
  ...["--strip-debug", "--strip-producers", "--strip-target-features"],
];

/** @type {(out: string, words: string[]) => void} */
export function compileObject(out, words) {
  run("clang", [...wasmFlags, "-c", ...words, "-o", out]);
}
