// The node at a glance: its figures, workers and games, and the other nodes of its cluster.
import { drainButton, reload } from "./actions";
import { call, poll, type GameRow, type WorkerRow } from "./api";
import { charts } from "./charts";
import {
  bar,
  button,
  card,
  chip,
  fill,
  h,
  heading,
  link,
  mono,
  outsideLink,
  row,
  tile,
} from "./dom";
import { count, milliseconds, percent, rate } from "./format";
import { Table } from "./table";

interface NodeRow {
  id: string | number;
  url: string;
  region: string;
  rooms: number;
  players: number;
  load: number;
  draining: boolean;
  self: boolean;
}

const loadOf = ({ load }: { load: number }): HTMLElement =>
  row(
    bar(load, load > 0.85 ? "bad" : load > 0.65 ? "warn" : ""),
    h("span", "figure", `${Math.round(load * 100)}%`),
  );
const statusOf = ({ draining }: { draining: boolean }): HTMLElement =>
  draining ? chip("draining", "warn") : chip("serving", "good");

function nodeName({ id, url, self }: NodeRow): HTMLElement {
  const [origin, host = `${id}`] = /^https?:\/\/([^/?#]+)/i.exec(url) ?? [];
  const name = origin && !self ? outsideLink(`${origin}/admin/`, host) : host;
  return Object.assign(row(name, self && chip("this node")), { title: `${id}` });
}

const nodeTable = (): Table<NodeRow> =>
  new Table<NodeRow>(
    [
      { title: "Node", cell: nodeName },
      { title: "Region", cell: ({ region }) => region || "–" },
      { title: "Status", cell: statusOf },
      { title: "Load", cell: loadOf },
      { title: "Rooms", kind: "number", cell: ({ rooms }) => count(rooms) },
      { title: "Players", kind: "number", cell: ({ players }) => count(players) },
      { title: "", kind: "tools", cell: ({ self, draining }) => self && drainButton(draining) },
    ],
    ({ id }) => id,
  );

const workerTable = (): Table<WorkerRow> =>
  new Table<WorkerRow>(
    [
      { title: "Worker", cell: ({ worker, pid }) => row(worker, h("span", "dim", `pid ${pid}`)) },
      { title: "Status", cell: statusOf },
      { title: "Load", cell: loadOf },
      { title: "Rooms", kind: "number", cell: ({ rooms }) => count(rooms) },
      { title: "Clients", kind: "number", cell: ({ connections }) => count(connections) },
      { title: "", kind: "tools", cell: ({ worker, draining }) => drainButton(draining, worker) },
    ],
    ({ worker }) => worker,
  );

const gameTools = ({ game, page }: GameRow): HTMLElement =>
  row(
    page && outsideLink(`../games/${game}/`, "Play"),
    button("Reload", () => reload(game)),
  );

const gameTable = (): Table<GameRow> =>
  new Table<GameRow>(
    [
      { title: "Game", cell: ({ game }) => link(`#/rooms?find=${game}`, game) },
      { title: "Tick", cell: ({ tick_hz }) => (tick_hz ? `${tick_hz} Hz` : "none") },
      { title: "Code", cell: ({ code }) => mono(code.slice(0, 7)) },
      { title: "Rooms", kind: "number", cell: ({ rooms }) => count(rooms) },
      { title: "Players", kind: "number", cell: ({ players }) => count(players) },
      { title: "", kind: "tools", cell: gameTools },
    ],
    ({ game }) => game,
  );

export function overview(signal: AbortSignal): HTMLElement[] {
  const [nodes, workers, games] = [nodeTable(), workerTable(), gameTable()];
  const [census, vitals] = [h("div", "contents"), h("div", "contents")];
  const figures = charts(signal, (sample) => {
    const shown = (column: string, format: (value: number) => string): string => {
      const value = sample?.[column];
      return typeof value === "number" ? format(value) : "–";
    };
    fill(
      vitals,
      tile(
        "Tick time",
        shown("tick_ms", milliseconds),
        `p99 ${shown("tick_p99_ms", milliseconds)}`,
      ),
      tile("Sent", shown("down_bytes_per_s", rate), `${shown("up_bytes_per_s", rate)} received`),
      tile("Round trip", shown("rtt_ms", milliseconds), `${shown("loss_percent", percent)} loss`),
    );
  });

  poll({ signal, everyMs: 1000, trouble: nodes.trouble }, async () => {
    const rowsOf = async <Row>(verb: string): Promise<Row[]> =>
      (await call<Row>(verb, [], {}, signal)).rows;
    const [nodeRows, workerRows, gameRows] = await Promise.all([
      rowsOf<NodeRow>("nodes"),
      rowsOf<WorkerRow>("workers"),
      rowsOf<GameRow>("games"),
    ]);
    nodes.show(nodeRows);
    workers.show(workerRows);
    games.show(gameRows);
    const sum = (column: "rooms" | "players" | "bots"): string =>
      count(gameRows.reduce((total, game) => total + game[column], 0));
    const busiest = Math.max(...workerRows.map(({ load }) => load));
    fill(
      census,
      tile("Players", sum("players"), `and ${sum("bots")} bots`),
      tile("Rooms", sum("rooms"), `busiest worker at ${Math.round(busiest * 100)}%`),
    );
  });

  return [
    heading("Overview", figures.picker),
    h("div", "tiles", census, vitals),
    figures.element,
    h("div", "pair", card("Workers", null, workers.element), card("Games", null, games.element)),
    card("Nodes", null, nodes.element),
  ];
}
