// The machine's C compiler, with or without its sanitizers.
import { existsSync } from "node:fs";
import { isAbsolute } from "node:path";

import { exactMaths, includes } from "../wasm.mjs";
import { attempt, hasColour } from "./programs.mjs";

/**
 * @typedef {object} Compiler
 * @property {string[]} command With the flags for both compiling and linking
 * @property {NodeJS.ProcessEnv} env For a program that loads what it made
 */

/** @param {"CPPFLAGS" | "LDLIBS"} variable */
export const wordsOf = (variable) => process.env[variable]?.match(/\S+/g) ?? [];

const named = process.env.CC?.trim() || "cc";
const program = existsSync(named) ? [named] : named.split(/\s+/);
const flags = [
  ...["-g", "-pipe", "-fPIC", "-fvisibility=hidden", ...exactMaths, ...includes],
  ...["-Wall", "-Werror=implicit-function-declaration", "-Werror=incompatible-pointer-types"],
  ...["-Werror=int-conversion", ...(hasColour ? ["-fdiagnostics-color=always"] : [])],
  ...wordsOf("CPPFLAGS"),
];

/** @type {Compiler} */
export const plainCompiler = { command: [...program, "-O2", ...flags], env: process.env };

/**
 * `roomtick` itself is not built with the sanitizers, so their runtime is loaded ahead of it.
 * @type {(stopsAtFirstFault: boolean) => Promise<Compiler>}
 */
export async function sanitizingCompiler(stopsAtFirstFault) {
  const isClang = /clang/.test((await attempt([...program, "--version"])).out);
  const processor = process.arch === "arm64" ? "aarch64" : "x86_64";
  const name = isClang ? `libclang_rt.asan-${processor}.so` : "libasan.so";
  const runtime = (await attempt([...program, `-print-file-name=${name}`])).out.trim();
  if (!isAbsolute(runtime)) {
    console.error(`roomtick: going on without sanitizers, as ${named} has no ${name}`);
    return plainCompiler;
  }
  const checks = `address,undefined,float-cast-overflow${isClang ? "" : ",bounds-strict"}`;
  const { ASAN_OPTIONS = "", UBSAN_OPTIONS = "", LD_PRELOAD = "" } = process.env;
  return {
    command: [...program, "-O0", `-fsanitize=${checks}`, ...flags],
    env: {
      ...process.env,
      LD_PRELOAD: `${runtime} ${LD_PRELOAD}`.trim(),
      ASAN_OPTIONS: `detect_leaks=0:abort_on_error=1:print_legend=0:${ASAN_OPTIONS}`,
      UBSAN_OPTIONS: `halt_on_error=${Number(stopsAtFirstFault)}:${UBSAN_OPTIONS}`,
    },
  };
}
