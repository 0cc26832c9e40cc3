// A user's terminal: a folder with spaces in its path, and `roomtick` to run there.
import assert from "node:assert/strict";
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

import { binary } from "../support/server.mjs";

export const scratch = fs.mkdtempSync(join(tmpdir(), "roomtick's work shop "));
process.on("exit", () => fs.rmSync(scratch, { recursive: true, force: true }));

export const roomtick = (folder, ...words) =>
  new Promise((done) =>
    execFile(binary, words, { cwd: folder, timeout: 120000 }, (error, out, log) =>
      done({ status: error ? (error.code ?? error.signal) : 0, said: out + log }),
    ),
  );

export async function succeed(folder, ...words) {
  const { status, said } = await roomtick(folder, ...words);
  assert.equal(status, 0, said);
  return said;
}

export async function newGame(name, ...flags) {
  await succeed(scratch, "new", name, ...flags);
  return join(scratch, name);
}

/** Saves as most editors do: aside, and then by a rename. */
export function save(path, text) {
  fs.mkdirSync(dirname(path), { recursive: true });
  fs.writeFileSync(`${path}~`, text);
  fs.renameSync(`${path}~`, path);
}

export function edit(path, from, to) {
  const text = fs.readFileSync(path, "utf8");
  assert.ok(text.includes(from), `${path} has no ${from}`);
  save(
    path,
    text.replace(from, () => to),
  );
}

export async function startDev(folder, ...flags) {
  const child = spawn(binary, ["dev", "--port", "0", ...flags], { cwd: folder });
  process.on("exit", () => child.kill("SIGKILL"));
  const ended = once(child, "close");
  let log = "";
  for (const stream of [child.stdout, child.stderr])
    stream.setEncoding("utf8").on("data", (text) => (log += text));
  let read = 0;
  return {
    log: () => log,
    /** Waits for this to be printed, after what the last call waited for. */
    async says(pattern) {
      for (const endMs = Date.now() + 90000; Date.now() < endMs; await sleep(5)) {
        const found = pattern.exec(log.slice(read));
        if (found) read += found.index + found[0].length;
        if (found) return found;
        if (child.exitCode !== null) break;
      }
      assert.fail(`dev never said ${pattern}:\n${log}`);
    },
    async stop(signal = "SIGINT") {
      child.kill(signal);
      return (await ended)[0];
    },
  };
}
