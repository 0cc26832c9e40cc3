/** What the server spends on a game that `roomtick bots` play, and what one more client spends. */
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Child } from "../harness/child.ts";
import { compare, readMetrics, startServer, urlOf } from "../harness/roomtick.ts";
import type { Run } from "../harness/system.ts";
import { memoryBytes, startCpuClock } from "../harness/usage.ts";
import type { PageFrames } from "./frames.ts";

export interface Crowd {
  /** For `startServer`. */
  readonly serves: string;
  readonly game: string;
  readonly clients: number;
  readonly transport?: "udp" | "ws";
}

export interface ServerCost {
  readonly percentOfCore: number;
  readonly microsecondsPerClientTick: number;
  readonly millisecondsPerTick: number;
  readonly bytesPerClientTick: number;
  readonly latenessP99Ms: number;
  /** Beyond the empty server's. */
  readonly megabytes: number;
}

export interface NativeFrames {
  readonly joinMs: number;
  readonly firstBytes: number;
  readonly entities: number;
  readonly frameMicroseconds: number;
}

/** A WebSocket client has three open files. */
const CLIENTS_PER_PROCESS = 5000;
const JOINING_MS = 60_000;

async function gather(run: Run, port: number, crowd: Crowd): Promise<Child[]> {
  const groups: Child[] = [];
  const flags = ["--game", crowd.game, "--transport", crowd.transport ?? "udp", "--json"];
  if (crowd.game === "squadron") flags.push("--never", "Disband");
  for (let joined = 0; joined < crowd.clients; ) {
    const clients = Math.min(crowd.clients - joined, CLIENTS_PER_PROCESS);
    const args = ["bots", urlOf(port), ...flags, "--clients", clients, "--seconds", 600];
    groups.push(run.start("load", join(run.binaries, "roomtick"), args));
    joined += clients;
    const deadline = Date.now() + JOINING_MS;
    while (((await readMetrics(port)).get("connections") ?? 0) < joined) {
      if (Date.now() > deadline) throw new Error(`the bots did not all join ${crowd.game}`);
      await sleep(100);
    }
  }
  return groups;
}

async function dismiss(groups: readonly Child[]): Promise<void> {
  for (const group of groups) {
    group.signal("SIGINT");
    const { failed, dropped, desyncs } = await group.json<Record<string, number>>();
    if (failed || dropped || desyncs)
      throw new Error(`of the bots ${failed} failed, ${dropped} dropped, ${desyncs} went wrong`);
  }
}

export async function measureServer(run: Run, crowd: Crowd): Promise<ServerCost> {
  const { child, port } = await startServer(run, crowd.serves);
  const emptyBytes = memoryBytes(child.pid);
  const groups = await gather(run, port, crowd);
  await sleep(run.warmUpSeconds * 1000);

  const before = await readMetrics(port);
  const startMs = performance.now();
  const readCpuSeconds = startCpuClock(child.pid);
  await sleep(run.seconds * 1000);
  const cpuSeconds = readCpuSeconds();
  const elapsedMs = performance.now() - startMs;
  const after = await readMetrics(port);
  const megabytes = (memoryBytes(child.pid) - emptyBytes) / 1e6;
  await dismiss(groups);

  const grown = (name: string): number => (after.get(name) ?? 0) - (before.get(name) ?? 0);
  if (grown("skipped_ticks_total") > 0) throw new Error("the server skipped ticks");
  const { clientTicks, latenessP99Ms } = compare(before, after, Infinity);
  return {
    percentOfCore: (cpuSeconds * 1e5) / elapsedMs,
    microsecondsPerClientTick: (cpuSeconds * 1e6) / clientTicks,
    millisecondsPerTick: (cpuSeconds * 1e3) / grown("ticks_total"),
    bytesPerClientTick: grown("sent_bytes_total") / clientTicks,
    latenessP99Ms,
    megabytes,
  };
}

export async function measureClients(
  run: Run,
  crowd: Crowd,
  schema: string,
): Promise<{ udp: NativeFrames; ws: NativeFrames; page: PageFrames }> {
  const { port } = await startServer(run, crowd.serves);
  const groups = await gather(run, port, crowd);
  const url = urlOf(port);
  const native = (transport: string, seconds: number): Promise<NativeFrames> =>
    run.start("load", join(run.binaries, "bench/frames"), [url, crowd.game, transport, seconds]).json();
  const [udp, ws] = [await native("udp", run.seconds), await native("tcp", 1)];
  const node = [`ROOMTICK=${join(run.binaries, "roomtick")}`, process.execPath];
  const args = [...node, join(import.meta.dirname, "frames.ts"), url, schema, run.seconds];
  const page = await run.start("load", "/usr/bin/env", args).json<PageFrames>();
  await dismiss(groups);
  return { udp, ws, page };
}
