/** What a suite supplies, and the ways to time a call. */
import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import { median } from "../harness/rounds.ts";
import type { Run } from "../harness/system.ts";
import { startCpuClock } from "../harness/usage.ts";

/** What one call costs. `bytes` is a command's peak memory, or what a server holds. */
export interface Cost {
  readonly cpuMs?: number;
  readonly wallMs?: number;
  readonly bytes?: number;
}

export type Costs = Record<string, Cost>;

export interface Case {
  readonly label: string;
  /** The same calls, in the same order, as the suite's other case. */
  measure(run: Run): Promise<Costs>;
}

export interface Suite {
  readonly small: Case;
  readonly large: Case;
}

type Word = string | number;

const ENOUGH_MS = 150;
const MOST_CALLS = 400;

/** Two cases that differ in one number. */
export function scaled(
  unit: string,
  [small, large]: readonly [number, number],
  measure: (run: Run, size: number) => Promise<Costs>,
): Suite {
  const caseOf = (size: number): Case => ({
    label: `${size.toLocaleString("en")} ${unit}`,
    measure: (run) => measure(run, size),
  });
  return { small: caseOf(small), large: caseOf(large) };
}

/** After one call to warm up: the mean CPU time of the process tree, and the median wait. */
export async function timeCalls(pid: number, call: () => Promise<unknown>): Promise<Cost> {
  await call();
  const waits: number[] = [];
  const cpuSeconds = startCpuClock(pid);
  for (const end = performance.now() + ENOUGH_MS; waits.length < MOST_CALLS;) {
    const start = performance.now();
    if (start > end && waits.length >= 3) break;
    await call();
    waits.push(performance.now() - start);
  }
  return { cpuMs: (cpuSeconds() * 1000) / waits.length, wallMs: median(waits) };
}

/** Runs a program of the build folder to its end, on any core, and gives what it printed. */
export async function runProgram(
  run: Run,
  program: string,
  words: readonly Word[],
): Promise<string> {
  return (await promisify(execFile)(join(run.binaries, program), words.map(String))).stdout;
}

/** Where the last timed command's standard output is. */
export function outputOf(run: Run): string {
  return join(run.scratch, "output");
}

export async function timeOnce(run: Run, ...words: Word[]): Promise<Required<Cost>> {
  const command = [outputOf(run), join(run.binaries, "roomtick"), ...words];
  return JSON.parse(await runProgram(run, "bench/spent", command)) as Required<Cost>;
}

/** For a `roomtick` command that can be repeated: the run with the median CPU time. */
export async function timeCommand(run: Run, ...words: Word[]): Promise<Cost> {
  const costs: Required<Cost>[] = [];
  for (const end = performance.now() + ENOUGH_MS; performance.now() < end;) {
    costs.push(await timeOnce(run, ...words));
  }
  const cpuMs = median(costs.map((cost) => cost.cpuMs));
  return costs.find((cost) => cost.cpuMs === cpuMs) ?? {};
}
