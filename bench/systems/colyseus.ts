/** Colyseus on its `ws` transport. The programs are in colyseus/. */
import { join } from "node:path";
import type { Child } from "../harness/child.ts";
import { lineServer } from "../harness/line-server.ts";
import type { Decoding, Run, Server, System } from "../harness/system.ts";
import { arena, type Workload } from "../harness/workloads.ts";

const RECORDING_SECONDS = 5;

function startNode(
  run: Run,
  core: "server" | "load",
  file: string,
  args: (string | number)[],
): Child {
  // Without Node's own WebSocket the SDK uses `ws`, which lets one core carry all of the load.
  const flags = core === "load" ? ["--no-experimental-websocket"] : [];
  const script = join(import.meta.dirname, "../colyseus", file);
  return run.start(core, process.execPath, [...flags, script, ...args]);
}

async function serve(run: Run, { name, rateHz }: Workload): Promise<Server> {
  const port = await run.freePort();
  return lineServer(
    startNode(run, "server", "server.ts", [name, port, rateHz]),
    port,
    (dialledPort, rooms) => startNode(run, "load", "load.ts", [name, dialledPort, rateHz, rooms]),
  );
}

export default {
  scenarios: ["arena-tcp", "tables-tcp", "crowd-tcp", "crowd-tcp-slowed"],

  serve: (run, { workload }) => serve(run, workload),

  joins: {
    async tcp(run) {
      const { pid, port } = await serve(run, arena);
      return { pid, load: await startNode(run, "load", "joins.ts", [port]).ready() };
    },
  },

  async decode(run) {
    const { port } = await serve(run, arena);
    return startNode(run, "load", "decode.ts", [port, RECORDING_SECONDS]).json<Decoding>();
  },

  sdkFiles: () => [join(import.meta.dirname, "../node_modules/@colyseus/sdk/dist/colyseus.js")],
} satisfies System;
