/**
 * Times what `make bench` leaves out: other games, other shapes of state, clients and growth.
 * `--only PATTERN` picks the rows whose "section: row" matches it.
 */
import { writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { type Settings, withRun } from "../harness/sandbox.ts";
import type { System } from "../harness/system.ts";
import { formatNumber } from "../harness/table.ts";
import type { Transport } from "../harness/workloads.ts";
import colyseus from "../systems/colyseus.ts";
import roomtick from "../systems/roomtick.ts";
import { findCapacity } from "./capacity.ts";
import { type Crowd, measureClients, measureServer, type ServerCost } from "./crowds.ts";

type Cells = readonly (string | number)[];

interface Section {
  readonly columns: readonly string[];
  readonly rows: Record<string, () => Promise<Cells>>;
}

const root = resolve(import.meta.dirname, "../..");
const { values } = parseArgs({
  options: {
    only: { type: "string" },
    seconds: { type: "string", default: "4" },
    build: { type: "string", default: join(root, "build") },
  },
});
const settings: Settings = {
  binaries: resolve(values.build),
  warmUpSeconds: 1,
  seconds: Number(values.seconds),
};

/** `serves` is the game's name, perhaps with `_` and a variant after it. */
function crowdOf(serves: string, clients: number, transport?: "ws"): Crowd {
  return { serves, game: serves.replace(/_.*/, ""), clients, transport };
}

function cost(crowd: Crowd, warmUpSeconds = 1): Promise<ServerCost> {
  return withRun({ ...settings, warmUpSeconds }, (run) => measureServer(run, crowd));
}

const tickColumns = ["Clients", "µs a client-tick", "µs a room's tick", "Bytes down", "p99 late, ms"];

function ticks(crowd: Crowd, warmUpSeconds?: number): () => Promise<Cells> {
  return async () => {
    const spent = await cost(crowd, warmUpSeconds);
    const cpu = [spent.microsecondsPerClientTick, spent.millisecondsPerTick * 1000];
    return [String(crowd.clients), ...cpu, spent.bytesPerClientTick, spent.latenessP99Ms];
  };
}

function growth(usual: Crowd, tenfold: Crowd): () => Promise<Cells> {
  return async () => {
    const [small, large] = [await cost(usual, 4), await cost(tenfold, 4)];
    const both = (key: keyof ServerCost): Cells => [small[key], large[key], large[key] / small[key]];
    return [...both("percentOfCore"), ...both("megabytes")];
  };
}

function frames(serves: string, others: number): () => Promise<Cells> {
  const crowd = crowdOf(serves, others);
  const folder = serves in bundled ? join(root, "games") : join(settings.binaries, "bench");
  return async () => {
    const schema = join(folder, serves, `${crowd.game}.schema`);
    const { udp, ws, page } = await withRun(settings, (run) => measureClients(run, crowd, schema));
    const joining = [ws.firstBytes / 1000, udp.joinMs, ws.joinMs, page.joinMs];
    return [String(udp.entities), udp.frameMicroseconds, page.frameMicroseconds, ...joining];
  };
}

function idle(transport?: "ws"): () => Promise<Cells> {
  const crowd = { ...crowdOf("idle", 10_000, transport), serves: join(import.meta.dirname, "idle") };
  return async () => {
    // The clients' keep-alives come every five seconds.
    const run = { ...settings, warmUpSeconds: 2, seconds: 10 };
    const { percentOfCore, megabytes } = await withRun(run, (run) => measureServer(run, crowd));
    return [percentOfCore, megabytes];
  };
}

function capacity(system: System, transport: Transport): () => Promise<Cells> {
  return async () => {
    const found = await findCapacity({ ...settings, warmUpSeconds: 2 }, system, transport);
    const { cpuPercentOfCore = NaN, latenessP99Ms = NaN } = found.figures;
    return [String(found.clients), cpuPercentOfCore, latenessP99Ms, found.beyond];
  };
}

/** Each one's seats. */
const bundled = { arena: 16, trails: 12, orbit: 16, fog: 5, squadron: 4, quest: 200 };
/** Fog's players ready up and count down first. */
const STARTING_SECONDS: Record<string, number> = { fog: 9 };
const solitaire = (rooms: number): Crowd => ({ serves: "solitaire", game: "tables", clients: rooms });

const sections: Record<string, Section> = {
  games: {
    columns: tickColumns,
    rows: Object.fromEntries(
      Object.entries(bundled).flatMap(([game, seats]) => [
        [`${game}, one room`, ticks(crowdOf(game, seats), STARTING_SECONDS[game])],
        [`${game}, many`, ticks(crowdOf(game, 400), STARTING_SECONDS[game])],
      ]),
    ),
  },
  shapes: {
    columns: tickColumns,
    rows: {
      "arena at 60 Hz": ticks(crowdOf("arena_60", 256)),
      "arena at 128 Hz": ticks(crowdOf("arena_128", 256)),
      "flock of 64": ticks(crowdOf("flock", 256)),
      "flock of 2,048": ticks(crowdOf("flock_large", 64)),
      "papers, small": ticks(crowdOf("papers", 256)),
      "papers, large": ticks(crowdOf("papers_large", 64)),
    },
  },
  clients: {
    columns: [
      ...["Entities", "C, µs a frame", "TypeScript", "First state, KB"],
      ...["Join, UDP, ms", "WebSocket", "TypeScript's CPU"],
    ],
    rows: {
      arena: frames("arena", 12),
      trails: frames("trails", 8),
      orbit: frames("orbit", 12),
      "flock of 64": frames("flock", 1),
      "flock of 2,048": frames("flock_large", 1),
      "papers, small": frames("papers", 1),
      "papers, large": frames("papers_large", 1),
    },
  },
  growth: {
    columns: ["% of a core", "Tenfold", "Ratio", "MB", "Tenfold", "Ratio"],
    rows: {
      "256 arena clients": growth(crowdOf("arena", 256), crowdOf("arena", 2560)),
      "2,000 rooms of one": growth(solitaire(2000), solitaire(20_000)),
      "10,000 entities": growth(crowdOf("crowd", 500), crowdOf("crowd_large", 500)),
    },
  },
  idle: { columns: ["% of a core", "MB"], rows: { UDP: idle(), WebSocket: idle("ws") } },
  capacity: {
    columns: ["Clients", "% of the core", "p99 late, ms", "The next size up"],
    rows: {
      Colyseus: capacity(colyseus, "tcp"),
      "Roomtick, WebSocket": capacity(roomtick, "tcp"),
      "Roomtick, UDP": capacity(roomtick, "udp"),
    },
  },
};

function printRow(cells: Cells): void {
  const texts = cells.map((cell) => (typeof cell === "number" ? formatNumber(cell) : cell));
  console.log(`| ${texts.join(" | ")} |`);
}

const report: Record<string, Cells> = {};
const wanted = new RegExp(values.only ?? "", "i");
for (const [name, { columns, rows }] of Object.entries(sections)) {
  const chosen = Object.entries(rows).filter(([row]) => wanted.test(`${name}: ${row}`));
  if (chosen.length === 0) continue;
  console.log(`\n| ${[name, ...columns].join(" | ")} |\n|${"---|".repeat(columns.length + 1)}`);
  for (const [row, measure] of chosen) {
    const cells = await measure().catch((error: Error) => {
      process.exitCode = 1;
      return [error.message];
    });
    printRow([row, ...cells]);
    report[`${name}: ${row}`] = cells;
  }
}
writeFileSync(join(settings.binaries, "bench-shapes.json"), `${JSON.stringify(report, null, 2)}\n`);
