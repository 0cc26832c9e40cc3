/** Roomtick's targets, and whether a run's results meet them. */
import type { Figure, Result, TrialName } from "./trials.ts";

const SUBJECT = "roomtick";

export interface Measurement extends Result {
  readonly trial: TrialName;
  readonly system: string;
}

/** At most `times` another system's figure, which comes from `trial` if the row's is not its own. */
interface Bound {
  readonly system: string;
  readonly times: number;
  readonly trial?: TrialName;
}

interface Target {
  readonly measure: string;
  readonly trial: TrialName;
  readonly figure: Figure;
  /** Bounds, of which any one is enough; or a figure to stay under. */
  readonly goal: readonly Bound[] | number;
}

/** One system's figure. It has no value if the run broke. */
export interface Cell {
  readonly value: number | undefined;
  readonly valid: boolean;
}

export interface Row {
  readonly measure: string;
  readonly figures: Record<string, Cell>;
  readonly target: string;
  /** The highest figure that meets the target in this run. Only a valid baseline sets one. */
  readonly limit: number | undefined;
  /** Roomtick's figure over each system's that the target names, where both are valid. */
  readonly ratios: Record<string, number>;
  readonly verdict: "met" | "MISSED" | "INVALID" | "no valid baseline" | "not measured";
}

const colyseus = (times: number, trial?: TrialName): Bound => ({
  system: "colyseus",
  times,
  trial,
});
const floor: Bound = { system: "floor", times: 1.3 };
const enet: Bound = { system: "enet", times: 1 / 3 };

const targets: readonly Target[] = [
  {
    measure: "arena CPU, UDP (µs a client-tick)",
    trial: "arena-udp",
    figure: "cpuMicrosecondsPerClientTick",
    goal: [colyseus(1 / 4, "arena-tcp"), floor],
  },
  {
    measure: "arena CPU, WebSocket (µs a client-tick)",
    trial: "arena-tcp",
    figure: "cpuMicrosecondsPerClientTick",
    goal: [colyseus(1 / 3), floor],
  },
  {
    measure: "arena CPU, WebRTC (µs a client-tick)",
    trial: "arena-webrtc",
    figure: "cpuMicrosecondsPerClientTick",
    goal: [colyseus(1, "arena-tcp")],
  },
  {
    measure: "arena bytes down, WebSocket",
    trial: "arena-tcp",
    figure: "bytesDownPerClientTick",
    goal: [colyseus(1 / 10)],
  },
  {
    measure: "arena bytes down, UDP, 100 ms, 2% loss",
    trial: "arena-udp-relayed",
    figure: "bytesDownPerClientTick",
    goal: [colyseus(1 / 5, "arena-tcp")],
  },
  {
    measure: "arena memory (KB an added client)",
    trial: "arena-tcp",
    figure: "kilobytesPerAddedClient",
    goal: [colyseus(1 / 10)],
  },
  {
    measure: "arena memory, WebRTC (KB an added client)",
    trial: "arena-webrtc",
    figure: "kilobytesPerAddedClient",
    goal: [colyseus(1, "arena-tcp")],
  },
  {
    measure: "arena tick lateness, p99 (ms)",
    trial: "arena-tcp",
    figure: "latenessP99Ms",
    goal: [colyseus(1)],
  },
  { measure: "lossy to server, p99 (ms)", trial: "lossy-up", figure: "p99Ms", goal: [enet] },
  { measure: "lossy to client, p99 (ms)", trial: "lossy-down", figure: "p99Ms", goal: [enet] },
  {
    measure: "crowd CPU (µs a client-tick)",
    trial: "crowd-tcp",
    figure: "cpuMicrosecondsPerClientTick",
    goal: [colyseus(1 / 10)],
  },
  {
    measure: "crowd CPU, Colyseus slowed to 10 Hz",
    trial: "crowd-tcp",
    figure: "cpuMicrosecondsPerClientTick",
    goal: [colyseus(1 / 10, "crowd-tcp-slowed")],
  },
  {
    measure: "tables CPU (% of a core)",
    trial: "tables-tcp",
    figure: "cpuPercentOfCore",
    goal: [colyseus(1 / 5)],
  },
  {
    measure: "tables memory (KB an added client)",
    trial: "tables-tcp",
    figure: "kilobytesPerAddedClient",
    goal: [colyseus(1 / 10)],
  },
  {
    measure: "joins CPU, UDP (µs a join)",
    trial: "joins-udp",
    figure: "cpuMicrosecondsPerJoin",
    goal: [colyseus(1 / 5, "joins-tcp")],
  },
  {
    measure: "joins CPU, WebSocket (µs a join)",
    trial: "joins-tcp",
    figure: "cpuMicrosecondsPerJoin",
    goal: [colyseus(1 / 5)],
  },
  {
    measure: "JavaScript decoding (µs an update)",
    trial: "decode",
    figure: "microsecondsPerUpdate",
    goal: [colyseus(1 / 3)],
  },
  { measure: "browser SDK (KB gzipped)", trial: "sdk-size", figure: "gzippedKilobytes", goal: 50 },
];

function describe(goal: Target["goal"]): string {
  if (typeof goal === "number") return `under ${goal}`;
  return goal
    .map(
      ({ system, times }) => `${times < 1 ? `1/${Math.round(1 / times)}` : `${times}x`} ${system}`,
    )
    .join(" or ");
}

function figuresFor(
  target: Target,
  bounds: readonly Bound[],
  measurements: readonly Measurement[],
): Row["figures"] {
  const figures: Row["figures"] = {};
  for (const { system, trial, problems, figures: measured } of measurements) {
    const bound = bounds.find((candidate) => candidate.system === system);
    // The floor plays no game, so its figures mean something only where a target names it.
    if (system === floor.system && !bound) continue;
    if (trial !== (bound?.trial ?? target.trial)) continue;
    figures[system] = { value: measured[target.figure], valid: problems.length === 0 };
  }
  return figures;
}

function verdictOn(own: Cell | undefined, limit: number | undefined): Row["verdict"] {
  if (!own) return "not measured";
  if (!own.valid || own.value === undefined) return "INVALID";
  if (limit === undefined) return "no valid baseline";
  return own.value <= limit ? "met" : "MISSED";
}

function judge(target: Target, measurements: readonly Measurement[]): Row {
  const { measure, goal } = target;
  const bounds = typeof goal === "number" ? [] : goal;
  const figures = figuresFor(target, bounds, measurements);
  const own = figures[SUBJECT];
  const ratios: Row["ratios"] = {};
  let limit = typeof goal === "number" ? goal : undefined;
  for (const { system, times } of bounds) {
    const other = figures[system];
    if (other?.value === undefined || !other.valid) continue;
    limit = Math.max(limit ?? 0, other.value * times);
    if (own?.value !== undefined && own.valid) ratios[system] = own.value / other.value;
  }
  const verdict = verdictOn(own, limit);
  return { measure, figures, target: describe(goal), limit, ratios, verdict };
}

/** A row for each target of the trials, whichever systems took part in them. */
export function judgeAll(
  trials: readonly TrialName[],
  measurements: readonly Measurement[],
): Row[] {
  return targets
    .filter(({ trial }) => trials.includes(trial))
    .map((target) => judge(target, measurements));
}
