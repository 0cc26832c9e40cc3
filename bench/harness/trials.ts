/** How each figure is measured, in the same way for every system. */
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { gzipSync } from "node:zlib";
import type { Child } from "./child.ts";
import type { Churn, JoinCounts, LoadReport, Run, Server, System } from "./system.ts";
import { memoryBytes, startCpuClock } from "./usage.ts";
import type { Direction, Network, Scenario, ScenarioName, Transport, Workload } from "./workloads.ts";
import { lossy, scenarios } from "./workloads.ts";

export type TrialName = ScenarioName | `joins-${Transport}` | `lossy-${Direction}` | "decode" | "sdk-size";

export type Figure =
  | "cpuMicrosecondsPerClientTick"
  | "cpuPercentOfCore"
  | "bytesDownPerClientTick"
  | "kilobytesPerAddedClient"
  | "latenessP99Ms"
  | "ticksPerSecond"
  | "cpuMicrosecondsPerJoin"
  | "joinsPerSecond"
  | "messages"
  | "p50Ms"
  | "p99Ms"
  | "microsecondsPerUpdate"
  | "gzippedKilobytes";

export interface Result {
  readonly figures: Partial<Record<Figure, number>>;
  /** Why the run is invalid. Empty if it counts. */
  readonly problems: readonly string[];
  /** Its only problem was a brief stall, which anything else on the machine could have caused. */
  readonly stalled?: boolean;
}

export interface Trial {
  readonly name: TrialName;
  /** What `--workloads` calls it. */
  readonly workload: string;
  /** The measurement, if the system takes part. */
  plan(system: System): ((run: Run) => Promise<Result>) | undefined;
}

const RELAY_SEED = 1;
/** The share of a workload's ticks and updates that must happen. Timers drift; windows have ends. */
const PACE = 0.98;

function failed(checks: readonly (readonly [ok: boolean, problem: string])[]): string[] {
  return checks.filter(([ok]) => !ok).map(([, problem]) => problem);
}

function percent(share: number): string {
  return `${Math.floor(share * 100)}%`;
}

function secondsSince(startMs: number): number {
  return (performance.now() - startMs) / 1000;
}

async function startRelay(
  run: Run,
  serverPort: number,
  { delayMs, lossPercent }: Network,
): Promise<{ port: number; child: Child }> {
  const port = await run.freePort();
  const args = [port, serverPort, delayMs, lossPercent, RELAY_SEED];
  return { port, child: await run.start("load", join(run.binaries, "bench/relay"), args).ready() };
}

/** Adds rooms of clients. The function that it gives ends them, and says what they were owed. */
async function addLoad(
  server: Server,
  port: number,
  { seats, rateHz }: Workload,
  rooms: number,
): Promise<() => Promise<LoadReport & { owed: number }>> {
  const load = await server.load(port, rooms);
  const joinedMs = performance.now();
  return async () => {
    const owed = rooms * seats * Math.floor(rateHz * secondsSince(joinedMs));
    return { ...(await load.finish()), owed };
  };
}

export async function measureScenario(run: Run, system: System, scenario: Scenario): Promise<Result> {
  const { workload, network } = scenario;
  const server = await system.serve(run, scenario);
  const relay = network && (await startRelay(run, server.port, network));
  const port = relay?.port ?? server.port;

  // One room plays before memory is first read, so that what a server loads or compiles on first
  // use is not charged to the added clients.
  const addedRooms = Math.max(workload.rooms - 1, 1);
  const loads: Awaited<ReturnType<typeof addLoad>>[] = [];
  if (workload.rooms > 1) {
    loads.push(await addLoad(server, port, workload, 1));
    await sleep((run.warmUpSeconds * 1000) / 2);
  }
  const memoryBefore = memoryBytes(server.pid);
  loads.push(await addLoad(server, port, workload, addedRooms));
  await sleep(run.warmUpSeconds * 1000);

  await Promise.all([server.report(), relay?.child.ask()]);
  const startMs = performance.now();
  const readCpuSeconds = startCpuClock(server.pid);
  await sleep(run.seconds * 1000);
  const [ticks, relayed] = await Promise.all([
    server.report(),
    relay?.child.ask<{ bytesDown: number }>(),
  ]);
  const cpuSeconds = readCpuSeconds();
  const seconds = secondsSince(startMs);
  const memoryGrowth = memoryBytes(server.pid) - memoryBefore;

  const reports = await Promise.all(loads.map((finish) => finish()));
  const total = (key: keyof LoadReport | "owed"): number =>
    reports.reduce((sum, report) => sum + report[key], 0);

  const ticksPerSecond = ticks.clientTicks / (workload.rooms * workload.seats) / seconds;
  const pace = ticksPerSecond / workload.rateHz;
  const arrived = total("updates") / total("owed");
  const problems = failed([
    [ticks.skippedTicks === 0, `skipped ${ticks.skippedTicks} ticks`],
    [pace >= PACE, `ran at ${percent(pace)} of the tick rate`],
    [
      arrived >= PACE - (network?.lossPercent ?? 0) / 100,
      `clients got ${percent(arrived)} of their updates`,
    ],
    [total("checked") > 0, "no client checked the state"],
    [total("wrong") === 0, `clients found wrong state ${total("wrong")} times`],
  ]);
  return {
    figures: {
      cpuMicrosecondsPerClientTick: (cpuSeconds * 1e6) / ticks.clientTicks,
      cpuPercentOfCore: (cpuSeconds * 100) / seconds,
      bytesDownPerClientTick: relayed
        ? relayed.bytesDown / ticks.clientTicks
        : total("bytesDown") / total("updates"),
      kilobytesPerAddedClient: memoryGrowth / 1000 / (addedRooms * workload.seats),
      ...(workload.name !== "tables" && { latenessP99Ms: ticks.latenessP99Ms }),
      ticksPerSecond,
    },
    problems,
    stalled: ticks.skippedTicks > 0 && problems.length === 1,
  };
}

function scenarioTrial(name: ScenarioName): Trial {
  const scenario = scenarios[name];
  return {
    name,
    workload: scenario.workload.name,
    plan: (system) =>
      system.scenarios.includes(name) ? (run) => measureScenario(run, system, scenario) : undefined,
  };
}

async function measureJoins(run: Run, { pid, load }: Churn): Promise<Result> {
  await sleep(run.warmUpSeconds * 1000);
  const before = await load.ask<JoinCounts>();
  const startMs = performance.now();
  const readCpuSeconds = startCpuClock(pid);
  await sleep(run.seconds * 1000);
  const after = await load.ask<JoinCounts>();
  const joins = after.joins - before.joins;
  return {
    figures: {
      cpuMicrosecondsPerJoin: (readCpuSeconds() * 1e6) / joins,
      joinsPerSecond: joins / secondsSince(startMs),
    },
    problems: failed([
      [joins > 0, "nobody joined"],
      [after.wrong === 0, `${after.wrong} joins went wrong`],
    ]),
  };
}

function joinsTrial(transport: Transport): Trial {
  return {
    name: `joins-${transport}`,
    workload: "joins",
    plan(system) {
      const start = system.joins?.[transport];
      return start && (async (run) => measureJoins(run, await start(run)));
    },
  };
}

function lossyTrial(direction: Direction): Trial {
  return {
    name: `lossy-${direction}`,
    workload: "lossy",
    plan(system) {
      const deliver = system.lossy?.bind(system);
      if (!deliver) return undefined;
      return async (run) => {
        const { messages, outOfOrder, p50Ms, p99Ms } = await deliver(
          run,
          direction,
          async (serverPort) => (await startRelay(run, serverPort, lossy.network)).port,
        );
        const owed = lossy.clients * lossy.rateHz * run.seconds;
        const problems = failed([
          [messages >= owed, `delivered ${messages} of ${owed} messages`],
          [outOfOrder === 0, `delivered ${outOfOrder} messages out of order`],
        ]);
        return { figures: { messages, p50Ms, p99Ms }, problems };
      };
    },
  };
}

const decodeTrial: Trial = {
  name: "decode",
  workload: "decode",
  plan(system) {
    const decode = system.decode?.bind(system);
    if (!decode) return undefined;
    return async (run) => {
      const { updates, microsecondsPerUpdate, wrong } = await decode(run);
      const problems = failed([
        [updates > 0, "recorded no updates"],
        [wrong === 0, `decoded wrong state ${wrong} times`],
      ]);
      return { figures: { microsecondsPerUpdate }, problems };
    };
  },
};

const sdkSizeTrial: Trial = {
  name: "sdk-size",
  workload: "sdk",
  plan(system) {
    const listFiles = system.sdkFiles?.bind(system);
    if (!listFiles) return undefined;
    return async (run) => {
      let bytes = 0;
      for (const path of listFiles(run)) bytes += gzipSync(await readFile(path)).length;
      const problems = failed([[bytes > 0, "has no files"]]);
      return { figures: { gzippedKilobytes: bytes / 1000 }, problems };
    };
  },
};

export const trials: readonly Trial[] = [
  ...(Object.keys(scenarios) as ScenarioName[]).map(scenarioTrial),
  joinsTrial("udp"),
  joinsTrial("tcp"),
  lossyTrial("up"),
  lossyTrial("down"),
  decodeTrial,
  sdkSizeTrial,
];
