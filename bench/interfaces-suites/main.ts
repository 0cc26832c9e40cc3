/** Times all that is not a tick, on a small case and a large one. Usage: [--only SUITE,...] */
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { withRun } from "../harness/sandbox.ts";
import { replays } from "./replays.ts";
import { archive, bans, documents, files, games, rooms, state, visitors } from "./server.ts";
import { requests, stored } from "./stored.ts";
import type { Cost, Costs, Suite } from "./suite.ts";
import { builds, schemas } from "./workshop.ts";

const suites: Record<string, Suite> = {
  games,
  files,
  visitors,
  rooms,
  state,
  documents,
  bans,
  archive,
  stored,
  requests,
  replays,
  builds,
  schemas,
};
const binaries = join(import.meta.dirname, "../../build");

function rounded(value: number, digits: number): string {
  return value.toLocaleString("en", { maximumSignificantDigits: digits });
}

function formatTime(ms: number | undefined): string {
  if (ms === undefined) return "–";
  return ms < 1
    ? `${rounded(ms * 1000, 2)} µs`
    : ms < 1000
      ? `${rounded(ms, 2)} ms`
      : `${rounded(ms / 1000, 2)} s`;
}

function formatCost({ cpuMs, wallMs, bytes }: Cost = {}): string {
  const times = wallMs === undefined ? [] : [formatTime(cpuMs), formatTime(wallMs)];
  return [...times, ...(bytes ? [`${rounded(bytes / 1e6, 2)} MB`] : [])].join(" / ");
}

/** Of the first figure that the call has. */
function formatGrowth(small: Cost, large: Cost = {}): string {
  const [from, to] = [small, large].map(({ cpuMs, wallMs, bytes }) => cpuMs ?? wallMs ?? bytes);
  return from && to ? `${rounded(to / from, 2)}×` : "";
}

function formatSuite(suite: Suite, small: Costs, large: Costs): string {
  const rows = Object.entries(small).map(([name, cost]) => [
    name,
    formatCost(cost),
    formatCost(large[name]),
    formatGrowth(cost, large[name]),
  ]);
  const [header, ...body] = [
    ["CPU / wait / memory", suite.small.label, suite.large.label, "Growth"],
    ...rows,
  ].map((cells) => `| ${cells.join(" | ")} |`);
  return [header, "|---|---|---|---|", ...body].join("\n");
}

const { values } = parseArgs({ options: { only: { type: "string" } } });
const chosen = (values.only?.split(",") ?? Object.keys(suites)).map((name) => {
  const suite = suites[name];
  if (suite) return { name, suite };
  console.error(`bench/interfaces: --only takes some of ${Object.keys(suites).join(",")}`);
  return process.exit(2);
});
const settings = { binaries, warmUpSeconds: 0, seconds: 0 };
const results: Record<string, unknown> = {};
for (const { name, suite } of chosen) {
  const small = await withRun(settings, (run) => suite.small.measure(run));
  const large = await withRun(settings, (run) => suite.large.measure(run));
  console.log(`### ${name}\n\n${formatSuite(suite, small, large)}\n`);
  results[name] = { [suite.small.label]: small, [suite.large.label]: large };
}
await writeFile(join(binaries, "bench-interfaces.json"), `${JSON.stringify(results, null, 2)}\n`);
