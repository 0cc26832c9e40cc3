import { execFile } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

import { binary } from "../support/server.mjs";

/** Runs a program to its end, whatever its exit status. */
export function run(program, args, env = {}) {
  return new Promise((resolve) => {
    execFile(program, args.map(String), { env: { ...process.env, ...env } }, (error, stdout, stderr) =>
      resolve({ status: error ? (error.code ?? error.signal) : 0, stdout, stderr }),
    );
  });
}

export function roomtick(...args) {
  return run(binary, args);
}

/** A folder that goes when the test ends. */
export function scratch(t) {
  const folder = mkdtempSync(join(tmpdir(), "roomtick-"));
  t.after(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}
