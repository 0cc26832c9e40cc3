// What a server's processes hold, as Linux tells it.
import { readdirSync, readFileSync } from "node:fs";

import { processesOf } from "../support/server.mjs";

function look(pid) {
  const status = readFileSync(`/proc/${pid}/status`, "utf8");
  return {
    kib: Number(/^RssAnon:\s*(\d+)/m.exec(status)[1]),
    files: readdirSync(`/proc/${pid}/fd`).length,
    libraries: new Set(readFileSync(`/proc/${pid}/maps`, "utf8").match(/\d+ +\/memfd:roomtick-game/g)).size,
  };
}

/** By process id, the supervisor first. `kib` is the resident memory that no file backs. */
export function holdings(server) {
  const all = new Map();
  for (const pid of processesOf(server))
    try {
      all.set(pid, look(pid));
    } catch {
      // A scratch process has ended meanwhile.
    }
  return all;
}
