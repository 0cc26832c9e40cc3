/** Measures every system in systems/, prints the table of targets and writes bench.json. */
import { mkdir, readdir, writeFile } from "node:fs/promises";
import { cpus, release } from "node:os";
import { basename, join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { combineRounds } from "./harness/rounds.ts";
import { type Settings, withRun } from "./harness/sandbox.ts";
import type { Run, System } from "./harness/system.ts";
import { formatResult, formatTable } from "./harness/table.ts";
import { judgeAll } from "./harness/targets.ts";
import { type Result, trials } from "./harness/trials.ts";

const WARM_UP_SECONDS = 4;
const DEFAULT_SECONDS = 10;

const systemFiles = await readdir(join(import.meta.dirname, "systems"));
const allSystems = systemFiles
  .filter((file) => file.endsWith(".ts"))
  .map((file) => basename(file, ".ts"))
  .sort();
const allWorkloads = [...new Set(trials.map((trial) => trial.workload))];

const usage = `usage: bench/run [OPTION]...
  --workloads A,B  any of ${allWorkloads.join(", ")} (default: all)
  --systems A,B    any of ${allSystems.join(", ")} (default: all)
  --seconds N      how long each run is measured, after its warm-up (default: ${DEFAULT_SECONDS})
  --rounds N       how often all runs are made; figures are medians (default: 1)
  --build DIR      where the built programs are, and bench.json goes (default: build)`;

function choose(list: string | undefined, known: readonly string[]): readonly string[] {
  const chosen = list?.split(",").map((name) => name.trim().toLowerCase()) ?? known;
  const unknown = chosen.find((name) => !known.includes(name));
  if (unknown !== undefined) throw new Error(`\`${unknown}\` is not one of ${known.join(", ")}`);
  return known.filter((name) => chosen.includes(name));
}

function wholeNumber(flag: string, text: string, least: number, most: number): number {
  const number = Number(text);
  if (Number.isInteger(number) && number >= least && number <= most) return number;
  throw new Error(`--${flag} takes a whole number from ${least} to ${most}`);
}

function readFlags(): {
  workloads: readonly string[];
  systems: readonly string[];
  rounds: number;
  settings: Settings;
} {
  try {
    const { values } = parseArgs({
      options: {
        workloads: { type: "string" },
        systems: { type: "string" },
        seconds: { type: "string", default: String(DEFAULT_SECONDS) },
        rounds: { type: "string", default: "1" },
        build: { type: "string", default: join(import.meta.dirname, "../build") },
        help: { type: "boolean" },
      },
    });
    if (values.help) {
      console.log(usage);
      process.exit(0);
    }
    const seconds = wholeNumber("seconds", values.seconds, 2, 3600);
    return {
      workloads: choose(values.workloads, allWorkloads),
      systems: choose(values.systems, allSystems),
      rounds: wholeNumber("rounds", values.rounds, 1, 99),
      settings: { binaries: resolve(values.build), warmUpSeconds: WARM_UP_SECONDS, seconds },
    };
  } catch (error) {
    console.error(`bench: ${(error as Error).message}\n${usage}`);
    process.exit(2);
  }
}

/** On a terminal, a line that counts the seconds until the returned function is called. */
function showClock(): () => void {
  if (!process.stderr.isTTY) return () => undefined;
  const began = Date.now();
  const timer = setInterval(() => {
    process.stderr.write(`\r  measuring, ${Math.round((Date.now() - began) / 1000)} s\x1b[K`);
  }, 1000);
  return () => {
    clearInterval(timer);
    process.stderr.write("\r\x1b[K");
  };
}

/** A system that breaks loses its figures and fails the command, but the others still run. */
async function attempt(
  settings: Settings,
  measure: (run: Run) => Promise<Result>,
): Promise<Result> {
  const hideClock = showClock();
  const result = await withRun(settings, measure).catch((error: Error): Result => {
    process.exitCode = 1;
    return { figures: {}, problems: [error.message] };
  });
  hideClock();
  console.log(formatResult(result));
  return result;
}

const { workloads, systems, rounds, settings } = readFlags();
const chosenTrials = trials.filter(({ workload }) => workloads.includes(workload));
const planned = [];
for (const trial of chosenTrials) {
  for (const system of systems) {
    const adapter = (await import(`./systems/${system}.ts`)) as { default: System };
    const measure = trial.plan(adapter.default);
    if (measure) planned.push({ trial: trial.name, system, measure, results: [] as Result[] });
  }
}
for (let round = 1; round <= rounds; round++) {
  for (const [index, { trial, system, measure, results }] of planned.entries()) {
    const heading = `[round ${round}, ${index + 1}/${planned.length}] ${trial}: ${system}`;
    console.log(heading);
    let result = await attempt(settings, measure);
    if (result.stalled) {
      console.log(`${heading}, once more`);
      result = await attempt(settings, measure);
    }
    results.push(result);
  }
}
const measurements = planned.map(({ trial, system, results }) => ({
  trial,
  system,
  ...combineRounds(results),
  rounds: results,
}));

const rows = judgeAll(
  chosenTrials.map(({ name }) => name),
  measurements,
);
console.log(`\n${formatTable(rows, systems)}\n`);
for (const { trial, system, results } of planned) {
  for (const [index, { problems }] of results.entries()) {
    if (problems.length > 0)
      console.log(`${trial}: ${system} is invalid in round ${index + 1}: ${problems.join("; ")}`);
  }
}

const report = {
  date: new Date().toISOString(),
  machine: { cpu: cpus()[0]?.model, linux: release(), node: process.version },
  warmUpSeconds: settings.warmUpSeconds,
  seconds: settings.seconds,
  rows,
  measurements,
};
const reportPath = join(settings.binaries, "bench.json");
await mkdir(settings.binaries, { recursive: true });
await writeFile(reportPath, `${JSON.stringify(report, null, 2)}\n`);
console.log(`Wrote ${reportPath}`);
