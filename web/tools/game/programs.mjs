// Running compilers, a few at a time, and saying what went wrong.
import { spawn } from "node:child_process";
import { existsSync } from "node:fs";
import { cpus } from "node:os";
import { delimiter, join, relative, resolve } from "node:path";

/** The user's mistake or the system's refusal. The message is all there is to show. */
export class Failure extends Error {
  /** @type {(sentence: string, details?: string) => Failure} */
  static of = (sentence, details = "") => new Failure(`${details}roomtick: ${sentence}`);

  /** Anything else is a fault of these scripts, and is thrown on. @param {unknown} error */
  static from(error) {
    if (error instanceof Failure) return error;
    if (error instanceof Error && "syscall" in error) return Failure.of(error.message);
    throw error;
  }
}

/** A path as the user would type it, which no program takes for a flag. @param {string} path */
export function shortPath(path) {
  const near = relative(".", path) || ".";
  return near.startsWith("../") ? resolve(path) : near.replace(/^[-@]/, "./$&");
}

/** For a command that the user may paste into a shell. @param {string} word */
export const quoted = (word) =>
  /^[\w./:=+-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;

/** @param {string} program */
export const isOnPath = (program) =>
  (process.env.PATH ?? "").split(delimiter).some((folder) => existsSync(join(folder, program)));

export const hasColour = !!process.stderr.isTTY && !process.env.NO_COLOR;

/** @type {Record<string, [what: string, debianPackages: string]>} */
const tools = {
  cc: ["a C compiler", "gcc libc6-dev"],
  clang: ["clang for WebAssembly", "clang lld wasi-libc libclang-rt-dev-wasm32"],
  esbuild: ["esbuild", "esbuild"],
};

/** @param {string} program */
export function notInstalled(program) {
  const [what, packages] = tools[program] ?? [program];
  const advice = packages ? `; on Debian, run: sudo apt install ${packages}` : "";
  return Failure.of(`${what} is not installed${advice}`);
}

let freePlaces = Math.max(2, cpus().length);
/** @type {((value?: unknown) => void)[]} */
const waiting = [];

/**
 * @typedef {{ ok: boolean, out: string, log: string }} Outcome
 * @type {(command: string[], env?: NodeJS.ProcessEnv) => Promise<Outcome>}
 */
export async function attempt([program, ...words], env = process.env) {
  if (freePlaces > 0) freePlaces--;
  else await new Promise((start) => waiting.push(start));
  const outcome = { ok: false, out: "", log: "" };
  try {
    const child = spawn(program, words, { stdio: ["ignore", "pipe", "pipe"], env });
    child.stdout.setEncoding("utf8").on("data", (text) => (outcome.out += text));
    child.stderr.setEncoding("utf8").on("data", (text) => (outcome.log += text));
    const status = await new Promise((end, fail) => child.on("close", end).on("error", fail));
    return { ...outcome, ok: status === 0 };
  } catch (error) {
    if (/** @type {NodeJS.ErrnoException} */ (error).code !== "ENOENT") throw error;
    throw notInstalled(program);
  } finally {
    const next = waiting.shift();
    if (next) next();
    else freePlaces++;
  }
}

/**
 * Shows and gives the program's warnings, or throws its errors with `sentence` after them.
 * @type {(command: string[], sentence: string, env?: NodeJS.ProcessEnv) => Promise<string>}
 */
export async function run(command, sentence, env) {
  const { ok, log } = await attempt(command, env);
  if (!ok) throw Failure.of(sentence, log);
  process.stderr.write(log);
  return log;
}

/**
 * Like Promise.all, but nothing still runs when it fails, and the first in the list is blamed.
 * @template T
 * @param {Promise<T>[]} jobs
 */
export async function finishAll(jobs) {
  return (await Promise.allSettled(jobs)).map((job) => {
    if (job.status === "rejected") throw job.reason;
    return job.value;
  });
}
