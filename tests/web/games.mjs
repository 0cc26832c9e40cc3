// Builds games as a user would, in a folder that goes when the tests end.
import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

import { loadGame } from "../support/sdk.mjs";
import { binary, root } from "../support/server.mjs";

const scratch = fs.mkdtempSync(join(tmpdir(), "roomtick web "));
process.on("exit", () => fs.rmSync(scratch, { recursive: true }));

/** `edits` gives, by file name, a function from the file's text to what is built in its place. */
export async function buildGame(source, edits = {}) {
  const folder = fs.mkdtempSync(join(scratch, "game-"));
  fs.cpSync(join(root, source), folder, { recursive: true });
  for (const [name, edit] of Object.entries(edits))
    fs.writeFileSync(join(folder, name), edit(fs.readFileSync(join(folder, name), "utf8")));
  execFileSync(binary, ["build", folder], { stdio: "pipe" });
  return {
    folder,
    built: join(folder, "build"),
    rules: join(folder, "build/web/rules.wasm"),
    game: await loadGame(join(folder, `${basename(source)}.schema`)),
  };
}

export const buildEcho = (edits) => buildGame("tests/web/echo", edits);

/** Gives the condition's first true value. */
export async function until(condition) {
  for (const endMs = Date.now() + 30000; Date.now() < endMs; await sleep(5)) {
    const value = condition();
    if (value) return value;
  }
  throw new Error(`this never came true: ${condition}`);
}

export const numbersTo = (count) => Array.from({ length: count }, (_, number) => number);
