/** Starting `roomtick serve`, and reading its metrics. */
import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Child } from "./child.ts";
import type { Run, ServerReport } from "./system.ts";

export type Metrics = ReadonlyMap<string, number>;

/** `game` is a bundled game's name, a folder, or the name of one of the benchmarks' libraries. */
export async function startServer(run: Run, game: string): Promise<{ child: Child; port: number }> {
  const port = await run.freePort();
  const library = join(run.binaries, `bench/${game}.so`);
  const args = ["serve", existsSync(library) ? library : game, "--port", port, "--data", run.scratch];
  return { child: await run.start("server", join(run.binaries, "roomtick"), args).ready(), port };
}

export function urlOf(port: number): string {
  return `http://127.0.0.1:${port}`;
}

export async function readMetrics(port: number): Promise<Metrics> {
  const text = await (await fetch(`${urlOf(port)}/metrics`)).text();
  const samples = [...text.matchAll(/^roomtick_(\S+) (\S+)$/gm)];
  return new Map(samples.map(([, name, value]) => [name ?? "", Number(value)]));
}

/** Lateness comes from a histogram, and each rounding goes against Roomtick. */
export function compare(before: Metrics, after: Metrics, periodMs: number): ServerReport {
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
