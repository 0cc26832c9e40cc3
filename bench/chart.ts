/** Draws the charts of docs/performance.md from the last runs of `make bench` and `shapes/run`. */
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { formatNumber } from "./harness/table.ts";
import type { Row } from "./harness/targets.ts";

interface Bar {
  readonly label: string;
  /** From 0 to 1, as is `mark`. */
  readonly length: number;
  readonly mark?: number;
  readonly note: string;
  readonly colour: string;
}

const [LABEL_WIDTH, BAR_WIDTH, NOTE_WIDTH, ROW_HEIGHT, TOP] = [290, 380, 150, 22, 44];
const [GOOD, MISSED, PEER] = ["#2a7fb8", "#d9822b", "#9aa3ab"];
const root = join(import.meta.dirname, "..");

function read<Report>(name: string): Report {
  return JSON.parse(readFileSync(join(root, "build", name), "utf8")) as Report;
}

function drawBar({ label, length, mark, note, colour }: Bar, index: number): string {
  const box = (from: number, width: number, fill: string, over = 0): string =>
    `<rect x="${(LABEL_WIDTH + from * BAR_WIDTH).toFixed(1)}" y="${-12 - over}" ` +
    `width="${width.toFixed(1)}" height="${15 + 2 * over}" fill="${fill}"/>`;
  return [
    `<g transform="translate(0 ${TOP + 12 + index * ROW_HEIGHT})">`,
    `<text x="${LABEL_WIDTH - 10}" text-anchor="end">${label}</text>`,
    box(0, BAR_WIDTH, "#eceff1"),
    box(0, length * BAR_WIDTH, colour),
    mark === undefined ? "" : box(mark, 2, "#222", 2),
    `<text x="${LABEL_WIDTH + BAR_WIDTH + 10}">${note}</text></g>`,
  ].join("");
}

function draw(name: string, title: string, bars: readonly Bar[]): void {
  const size = `width="${LABEL_WIDTH + BAR_WIDTH + NOTE_WIDTH}" height="${TOP + 6 + bars.length * ROW_HEIGHT}"`;
  const lines = [
    `<svg xmlns="http://www.w3.org/2000/svg" ${size} font-family="sans-serif" font-size="13" fill="#222">`,
    `<rect ${size} fill="#fff"/><text x="12" y="24" font-weight="bold">${title}</text>`,
    ...bars.map(drawBar),
    "</svg>\n",
  ];
  writeFileSync(join(root, "docs/images", name), lines.join("\n"));
}

function againstPeer({ measure, figures, limit, verdict }: Row): Bar[] {
  const peer = measure.startsWith("lossy") ? "ENet" : "Colyseus";
  const [own, other] = [figures.roomtick?.value, figures[peer.toLowerCase()]?.value];
  if (!own || !other || !limit) return [];
  const [label, length] = [measure.replace(/ \(.*/, ""), own / other];
  const note = `${length.toPrecision(2)} of ${peer}`;
  return [{ label, length, mark: limit / other, note, colour: verdict === "met" ? GOOD : MISSED }];
}

draw(
  "targets.svg",
  "Roomtick as a share of its peer: shorter is better. A line is the target, and orange misses it.",
  read<{ rows: Row[] }>("bench.json").rows.flatMap(againstPeer),
);

const held = Object.entries(read<Record<string, string[]>>("bench-shapes.json"))
  .filter(([row]) => row.startsWith("capacity: "))
  .map(([row, [clients]]) => ({ label: row.replace("capacity: ", ""), clients: Number(clients) }));
const most = Math.max(...held.map(({ clients }) => clients));
draw(
  "capacity.svg",
  "Arena clients that one core held, with 99% of ticks on time",
  held.map(({ label, clients }) => ({
    label,
    length: clients / most,
    note: formatNumber(clients),
    colour: label.startsWith("Roomtick") ? GOOD : PEER,
  })),
);
