// The node's figures over time.
import uPlot from "uplot";

import { call, poll } from "./api";
import { card, colour, fill, h, select, watchSize } from "./dom";
import { count, milliseconds, percent, rate } from "./format";

type Sample = { time_ms: number } & Record<string, number | null>;

interface Plan {
  title: string;
  format: (value: number) => string;
  /** The top of the axis is at least this. */
  least: number;
  lines: [column: string, label: string][];
}

const plans: Plan[] = [
  {
    title: "Tick time",
    format: milliseconds,
    least: 0.1,
    lines: [
      ["tick_ms", "mean"],
      ["tick_p99_ms", "p99"],
    ],
  },
  { title: "Tick lateness", format: milliseconds, least: 1, lines: [["late_p99_ms", "p99"]] },
  {
    title: "Traffic",
    format: rate,
    least: 100,
    lines: [
      ["down_bytes_per_s", "down"],
      ["up_bytes_per_s", "up"],
    ],
  },
  {
    title: "Round trip",
    format: milliseconds,
    least: 1,
    lines: [
      ["rtt_ms", "mean"],
      ["rtt_p95_ms", "p95"],
    ],
  },
  {
    title: "Packet loss",
    format: percent,
    least: 1,
    lines: [
      ["loss_percent", "mean"],
      ["loss_p95_percent", "p95"],
    ],
  },
  {
    title: "Population",
    format: count,
    least: 4,
    lines: [
      ["connections", "connections"],
      ["rooms", "rooms"],
    ],
  },
];

const keptS = 900;
const heightPx = 138;
/** Beyond this between two samples there were no rooms, and the line breaks. */
const gapMs = 5000;
const clock = (seconds: number): string => new Date(seconds * 1000).toLocaleTimeString("en-GB");

function chart(plan: Plan, span: () => [number, number], signal: AbortSignal) {
  const holder = h("div", "chart");
  const legend = h("div", "legend");
  const axis: uPlot.Axis = {
    stroke: () => colour("dim"),
    font: "11px system-ui, sans-serif",
    ticks: { show: false },
    grid: { stroke: () => colour("grid"), width: 1 },
  };
  const showLegend = ({ cursor, data }: uPlot): void => {
    const index = cursor.idx ?? data[0].length - 1;
    const entries = plan.lines.map(([, label], line) => {
      const value = data[line + 1][index];
      return h(
        "span",
        `key-${line}`,
        `${label} `,
        h("b", {}, typeof value === "number" ? plan.format(value) : "–"),
      );
    });
    fill(legend, ...entries);
  };
  const options: uPlot.Options = {
    width: 300,
    height: heightPx,
    padding: [8, 24, 0, 0],
    legend: { show: false },
    cursor: { y: false, drag: { x: false }, sync: { key: "node" } },
    scales: {
      x: { range: span },
      y: { range: (_, __, most) => [0, Math.max((most ?? 0) * 1.15, plan.least)] },
    },
    axes: [
      {
        ...axis,
        grid: { show: false },
        size: 26,
        space: 90,
        values: (_, times) => times.map(clock),
      },
      { ...axis, size: 66, space: 26, values: (_, values) => values.map(plan.format) },
    ],
    series: [
      {},
      ...plan.lines.map((_, line) => ({
        stroke: () => colour(`series-${line}`),
        fill: line === 0 ? () => `${colour("series-0")}22` : undefined,
        width: 1.5,
        points: { show: false },
      })),
    ],
    hooks: { setCursor: [showLegend], setData: [showLegend] },
  };
  const plot = new uPlot(options, [[], ...plan.lines.map(() => [])], holder);
  watchSize(holder, signal, () => plot.setSize({ width: holder.clientWidth, height: heightPx }));
  signal.addEventListener("abort", () => plot.destroy());
  return {
    element: card(plan.title, legend, holder),
    show: (samples: Sample[]): void =>
      plot.setData([
        samples.map((sample) => sample.time_ms / 1000),
        ...plan.lines.map(([column]) => samples.map((sample) => sample[column] ?? null)),
      ]),
  };
}

/** `latest` gets each newest sample, or nothing while there are no rooms. */
export function charts(
  signal: AbortSignal,
  latest: (sample?: Sample) => void,
): { picker: HTMLElement; element: HTMLElement } {
  const picker = select([
    ["60", "Last minute"],
    ["300", "Last 5 minutes"],
    [`${keptS}`, "Last 15 minutes"],
  ]);
  picker.ariaLabel = "Span of the charts";
  let samples: Sample[] = [];
  let heardMs = -Infinity;
  let endS = Date.now() / 1000;
  const all = plans.map((plan) => chart(plan, () => [endS - Number(picker.value), endS], signal));

  picker.onchange = poll({ signal, everyMs: 1000 }, async () => {
    const askedMs = performance.now();
    const seconds = Math.min(Math.ceil((askedMs - heardMs) / 1000) + 2, keptS);
    const { rows } = await call<Sample>("stats", [], { seconds }, signal);
    heardMs = askedMs;
    for (const sample of rows) {
      const sinceMs = sample.time_ms - (samples.at(-1)?.time_ms ?? 0);
      if (sinceMs > gapMs) samples.push({ time_ms: sample.time_ms - 1 });
      // A sample's time is told anew with each answer, to within a few milliseconds.
      if (sinceMs > 500) samples.push(sample);
    }
    samples = samples.slice(-keptS);
    endS = (samples.at(-1)?.time_ms ?? Date.now()) / 1000;
    const shown = samples.filter(
      ({ time_ms }) => time_ms / 1000 >= endS - Number(picker.value) - 1,
    );
    for (const each of all) each.show(shown);
    latest(rows.at(-1));
  });
  return { picker, element: h("div", "charts", ...all.map(({ element }) => element)) };
}
