// Recordings to test with, and `roomtick replay` as a user runs it.
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";

import { binary } from "../support/server.mjs";

export const built = (path) => join(dirname(binary), path);
export const tally = built("tests/replay/tally/tally.so");

export function scratch() {
  const folder = mkdtempSync(join(tmpdir(), "roomtick-replays-"));
  process.on("exit", () => rmSync(folder, { recursive: true }));
  return folder;
}

/** tool/record.c has the arguments. Gives the file's path. */
export function record(library, ...args) {
  const folder = scratch();
  execFileSync(built("tests/replay/replay_record"), [library, folder, ...args.map(String)]);
  return join(folder, `${/(\w+)\.so$/.exec(library)[1]}-7.replay`);
}

export const replay = (...args) => spawnSync(binary, ["replay", ...args], { encoding: "utf8" });

/** `stop` gives the exit code. */
export async function serveReplay(...args) {
  const child = spawn(binary, ["replay", ...args, "--serve", "--port", "0"], {
    stdio: ["ignore", "pipe", "inherit"],
  });
  const ended = once(child, "exit");
  process.on("exit", () => child.kill("SIGKILL"));
  for await (const line of createInterface(child.stdout))
    return {
      origin: new URL(/serving at (\S+)/.exec(line)[1]).origin,
      stop: () => (child.kill(), ended.then(([code]) => code)),
    };
  throw new Error("the replay was not served");
}
