/** Roomtick, as `roomtick serve` runs it by default. The games and clients are in roomtick/. */
import { join } from "node:path";
import { compare, type Metrics, readMetrics, startServer, urlOf } from "../harness/roomtick.ts";
import type { Churn, Decoding, Delivery, Run, System } from "../harness/system.ts";
import { arena, joins, lossy, type Transport } from "../harness/workloads.ts";

const RECORDING_SECONDS = 6;
const STRAGGLER_SECONDS = 30;

async function churn(run: Run, transport: Transport): Promise<Churn> {
  const { child, port } = await startServer(run, "arena");
  const args = [urlOf(port), transport, joins.rooms, joins.atOnce];
  const load = await run.start("load", join(run.binaries, "bench/joins_load"), args).ready();
  return { pid: child.pid, load };
}

export default {
  scenarios: [
    ...(["arena-udp", "arena-tcp", "arena-webrtc", "arena-udp-relayed"] as const),
    ...(["tables-tcp", "crowd-tcp"] as const),
  ],

  async serve(run, { workload, transport, webrtc }) {
    const { child, port } = await startServer(run, workload.name);
    let last: Metrics = new Map();
    return {
      pid: child.pid,
      port,
      async report() {
        const before = last;
        last = await readMetrics(port);
        return compare(before, last, 1000 / workload.rateHz);
      },
      async load(dialledPort, rooms) {
        const program = join(run.binaries, `bench/${workload.name}${webrtc ? "_webrtc" : ""}_load`);
        const args = [urlOf(dialledPort), transport, rooms * workload.seats];
        const load = await run.start("load", program, args).ready();
        return { finish: () => load.ask() };
      },
    };
  },

  joins: { udp: (run) => churn(run, "udp"), tcp: (run) => churn(run, "tcp") },

  async lossy(run, direction, relayTo) {
    const { child, port } = await startServer(run, "lossy");
    const options = [
      `down=${direction === "down"}`,
      `clients=${lossy.clients}`,
      `rate_hz=${lossy.rateHz}`,
      `warm_up_notes=${lossy.rateHz * run.warmUpSeconds}`,
      `notes=${lossy.rateHz * (run.warmUpSeconds + run.seconds)}`,
    ];
    const args = [urlOf(await relayTo(port)), lossy.clients, options.join()];
    const clients = await run.start("load", join(run.binaries, "bench/lossy_load"), args).ready();
    const receiver = direction === "up" ? child : clients;
    return receiver.json<Delivery>(run.warmUpSeconds + run.seconds + STRAGGLER_SECONDS);
  },

  async decode(run) {
    const url = urlOf((await startServer(run, "arena")).port);
    await run.start("load", join(run.binaries, "bench/arena_load"), [url, "tcp", arena.seats - 1]).ready();
    const script = join(import.meta.dirname, "../roomtick/decode.ts");
    const args = [`ROOMTICK=${join(run.binaries, "roomtick")}`, process.execPath, script];
    return run.start("server", "/usr/bin/env", [...args, url, RECORDING_SECONDS]).json<Decoding>();
  },

  sdkFiles: (run) => ["index.js", "roomtick.wasm"].map((name) => join(run.binaries, "web", name)),
} satisfies System;
