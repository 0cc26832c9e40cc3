// Which fields and messages a room's bytes go to. The worker counts only while this is on show.
import { call, poll } from "./api";
import { bar, button, card, chip, fill, h, row } from "./dom";
import { figure, rate } from "./format";
import { Table } from "./table";

interface Usage {
  way: "down" | "up";
  kind: string;
  name: string;
  bytes_per_s: number;
  per_s: number | null;
}

const meanings = new Map([
  ["index", "Which entities and fields follow, and which have left"],
  ["overhead", "Headers, encryption, acknowledgements and repeats"],
  ["prediction", "Exact values for clients that predicted wrongly"],
]);
const mostRows = 100;

function side(way: Usage["way"], title: string) {
  let seconds = 0;
  let sum = 0;
  let most = 0;
  const total = h("b");
  const table = new Table<Usage>(
    [
      { title: "What", cell: ({ name }) => h("span", "mono", name) },
      {
        title: "Kind",
        cell: ({ kind }) =>
          Object.assign(chip(kind, `of-${kind}`), { title: meanings.get(kind) ?? "" }),
      },
      {
        title: "Share",
        kind: "wide",
        cell: ({ bytes_per_s, kind }) =>
          row(
            bar(bytes_per_s / most, `of-${kind}`),
            h("span", "figure", `${((100 * bytes_per_s) / sum).toFixed(1)}%`),
          ),
      },
      {
        title: "Count a second",
        kind: "number",
        cell: ({ per_s }) => (per_s ? figure(per_s / seconds) : ""),
      },
      { title: "Bytes", kind: "number", cell: ({ bytes_per_s }) => rate(bytes_per_s / seconds) },
    ],
    ({ kind, name }) => `${kind} ${name}`,
  );
  return {
    table,
    element: card(title, total, table.element),
    /** Each figure is a sum over so many seconds. */
    show(sums: Usage[], over: number): void {
      const rows = sums
        .filter((usage) => usage.way === way)
        .sort((a, b) => b.bytes_per_s - a.bytes_per_s);
      seconds = over;
      sum = rows.reduce((all, usage) => all + usage.bytes_per_s, 0);
      // Beside the packets' own bytes, the game's would be too small to compare.
      most = rows.find(({ kind }) => kind !== "overhead")?.bytes_per_s ?? sum;
      table.show(rows.slice(0, mostRows), "Nothing so far.");
      fill(total, rate(sum / seconds));
    },
  };
}

export function bandwidth(signal: AbortSignal, room: string): HTMLElement[] {
  const sides = [side("down", "To clients"), side("up", "From clients")];
  const sums = new Map<string, Usage>();
  let seconds = 0;
  const note = h("span", "dim", "Measuring…");

  poll({ signal, everyMs: 0, patience: 0, trouble: sides[0].table.trouble }, async () => {
    const { rows } = await call<Usage>("bandwidth", [room], {}, signal);
    seconds++;
    for (const usage of rows) {
      const key = `${usage.way} ${usage.kind} ${usage.name}`;
      const { bytes_per_s = 0, per_s = 0 } = sums.get(key) ?? {};
      sums.set(key, {
        ...usage,
        bytes_per_s: bytes_per_s + usage.bytes_per_s,
        per_s: (per_s ?? 0) + (usage.per_s ?? 0),
      });
    }
    for (const each of sides) each.show([...sums.values()], seconds);
    fill(note, `All of the room's clients together, as the mean of ${seconds} s`);
  });
  const restart = button("Start again", () => {
    sums.clear();
    seconds = 0;
  });
  return [h("div", "row spread", note, restart), ...sides.map(({ element }) => element)];
}
