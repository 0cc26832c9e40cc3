/** Roomtick, as `roomtick serve` runs it by default. The games and clients are in roomtick/. */
import { join } from "node:path";
import type { Child } from "../harness/child.ts";
import type { Churn, Decoding, Delivery, Run, ServerReport, System } from "../harness/system.ts";
import { arena, joins, lossy, type Transport } from "../harness/workloads.ts";

const RECORDING_SECONDS = 6;
const STRAGGLER_SECONDS = 30;

type Metrics = ReadonlyMap<string, number>;

async function startServer(run: Run, game: string): Promise<{ child: Child; port: number }> {
  const port = await run.freePort();
  const library = game === "arena" ? game : join(run.binaries, `bench/${game}.so`);
  const args = ["serve", library, "--port", port, "--data", run.scratch];
  return { child: await run.start("server", join(run.binaries, "roomtick"), args).ready(), port };
}

function urlOf(port: number): string {
  return `http://127.0.0.1:${port}`;
}

async function readMetrics(port: number): Promise<Metrics> {
  const text = await (await fetch(`${urlOf(port)}/metrics`)).text();
  const samples = [...text.matchAll(/^roomtick_(\S+) (\S+)$/gm)];
  return new Map(samples.map(([, name, value]) => [name ?? "", Number(value)]));
}

/** Lateness comes from a histogram, and each rounding goes against Roomtick. */
function compare(before: Metrics, after: Metrics, periodMs: number): ServerReport {
  const grown = (name: string): number => (after.get(name) ?? 0) - (before.get(name) ?? 0);
  const ticks = grown("ticks_total");
  const buckets = [...after.keys()].flatMap((name) => {
    const bound = /^tick_lateness_seconds_bucket\{le="([\d.e-]+)"\}$/.exec(name)?.[1];
    return bound ? [{ ms: Number(bound) * 1000, count: grown(name) }] : [];
  });
  const inTime = buckets.findLast(({ ms }) => ms <= periodMs)?.count ?? 0;
  return {
    clientTicks: grown("frames_total"),
    skippedTicks: grown("skipped_ticks_total") + grown("skipped_frames_total") + ticks - inTime,
    latenessP99Ms: buckets.find(({ count }) => count >= ticks * 0.99)?.ms ?? Infinity,
  };
}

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
