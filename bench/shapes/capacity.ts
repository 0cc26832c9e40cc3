/** How many arena rooms one core holds: double them until it fails, then halve the difference. */
import { type Settings, withRun } from "../harness/sandbox.ts";
import type { System } from "../harness/system.ts";
import { measureScenario, type Result } from "../harness/trials.ts";
import { arena, type Transport } from "../harness/workloads.ts";

const ON_TIME_MS = 10;
const CLOSE_ENOUGH = 1.1;

export interface Capacity {
  readonly clients: number;
  readonly figures: Result["figures"];
  /** What went wrong with the next size up. */
  readonly beyond: string;
}

export async function findCapacity(
  settings: Settings,
  system: System,
  transport: Transport,
): Promise<Capacity> {
  let held = 0;
  let failed = Infinity;
  let figures: Result["figures"] = {};
  let beyond = "";
  for (let rooms = 2 * arena.rooms; failed > held * CLOSE_ENOUGH + 1; ) {
    const scenario = { workload: { ...arena, rooms }, transport };
    const result = await withRun(settings, (run) => measureScenario(run, system, scenario)).catch(
      (error: Error): Result => ({ figures: {}, problems: [error.message] }),
    );
    const { latenessP99Ms = 0, cpuPercentOfCore } = result.figures;
    const problems = result.stalled ? [] : [...result.problems];
    if (latenessP99Ms > ON_TIME_MS) problems.unshift(`p99 lateness ${latenessP99Ms.toFixed(0)} ms`);
    const load = cpuPercentOfCore ? ` at ${cpuPercentOfCore.toFixed(0)}% of the core` : "";
    const outcome = `${rooms * arena.seats}${load}`;
    console.error(`  ${outcome}: ${problems.join("; ") || "on time"}`);
    if (problems.length === 0) [held, figures] = [rooms, result.figures];
    else [failed, beyond] = [rooms, `${outcome}: ${problems[0]}`];
    rooms = failed === Infinity ? 2 * held : (held + failed) >> 1;
  }
  return { clients: held * arena.seats, figures, beyond };
}
