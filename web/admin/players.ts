// People and their connections: of one room, or the slowest of the whole node.
import { ban, kick, type Person } from "./actions";
import { call, poll } from "./api";
import { button, chip, fill, h, heading, link, mono, plain, row } from "./dom";
import { count, duration, milliseconds, percent, rate } from "./format";
import { searchBox, Table, type Column } from "./table";

interface Connection extends Person {
  join_code: string;
  transport: string;
  rtt_ms: number;
  loss_down_percent: number;
  loss_up_percent: number;
  state_bytes: number;
  connected_s: number;
  /** Worked out here, from two looks. */
  bytesPerS?: number;
}

const transports = new Map([
  ["udp", "UDP"],
  ["websocket", "WebSocket"],
  ["webrtc", "WebRTC"],
]);
const keyOf = ({ room, seat, player }: Connection): string => `${room} ${seat} ${player}`;
const graded = (text: string, value: number, poor: number, bad: number): HTMLElement =>
  h("span", value >= bad ? "bad" : value >= poor ? "warn" : "", text);

function lossOf({
  transport,
  loss_down_percent: down,
  loss_up_percent: up,
}: Connection): HTMLElement {
  if (transport !== "udp" && transport !== "webrtc") return h("span", "dim", "–");
  return graded(`${percent(down)} / ${percent(up)}`, Math.max(down, up), 2, 10);
}

const columnsAfter = (place: Column<Connection>): Column<Connection>[] => [
  {
    title: "Name",
    cell: ({ name }) => (name ? h("bdi", "name", name) : h("span", "dim", "no name")),
  },
  {
    title: "Player",
    cell: ({ player }) => h("bdi", { className: "mono dim cut", title: plain(player) }, player),
  },
  place,
  {
    title: "Transport",
    cell: ({ transport }) =>
      chip(transports.get(transport) ?? transport, transport === "away" ? "warn" : ""),
  },
  {
    title: "Round trip",
    kind: "number",
    cell: ({ rtt_ms }) => graded(rtt_ms ? milliseconds(rtt_ms) : "–", rtt_ms, 120, 250),
  },
  { title: "Loss down / up", kind: "number", cell: lossOf },
  {
    title: "State",
    kind: "number",
    cell: ({ bytesPerS }) => (bytesPerS === undefined ? "–" : rate(bytesPerS)),
  },
  { title: "Connected", kind: "number", cell: ({ connected_s }) => duration(connected_s) },
  {
    title: "",
    kind: "tools",
    cell: (person) =>
      row(
        button("Kick", () => kick(person)),
        button("Ban", () => ban(person)),
      ),
  },
];

/** Of the whole node, without a room. */
export function connections(
  signal: AbortSignal,
  room?: string,
): { tools: HTMLElement; element: HTMLElement } {
  const place: Column<Connection> = room
    ? { title: "Seat", kind: "number", cell: ({ seat }) => seat }
    : {
        title: "Room",
        cell: (each) => link(`#/rooms/${each.room}`, `${each.game} `, mono(each.join_code)),
      };
  const table = new Table(columnsAfter(place), keyOf);
  const search = searchBox("Find by name or id", () => refresh());
  const range = h("span", "dim");
  let before = new Map<string, Connection>();
  let beforeMs = 0;

  const refresh = poll(
    { signal, everyMs: room ? 1000 : 2000, trouble: table.trouble },
    async () => {
      // Rows that moved under the pointer would get the wrong player kicked.
      const isAimedAt = table.element.querySelector("td.tools:hover") !== null;
      const find = search.value.trim();
      const { rows, total = 0 } = await call<Connection>(
        "connections",
        room ? [room] : [],
        { find },
        signal,
      );
      const nowMs = performance.now();
      for (const each of rows) {
        const sent = each.state_bytes - (before.get(keyOf(each))?.state_bytes ?? Infinity);
        if (sent >= 0) each.bytesPerS = Math.round((sent * 1000) / (nowMs - beforeMs));
      }
      const places = new Map([...before.keys()].map((key, index) => [key, index]));
      const placeOf = (each: Connection): number =>
        room ? each.seat : (places.get(keyOf(each)) ?? places.size);
      if (room || isAimedAt) rows.sort((a, b) => placeOf(a) - placeOf(b));
      before = new Map(rows.map((each) => [keyOf(each), each]));
      beforeMs = nowMs;
      table.show(rows, find ? "Nobody matches." : "Nobody is connected.");
      fill(
        range,
        total > rows.length ? `The slowest ${rows.length} of ${count(total)}` : count(total),
      );
    },
  );
  return { tools: row(range, search), element: table.element };
}

export function players(signal: AbortSignal): HTMLElement[] {
  const { tools, element } = connections(signal);
  return [heading("Players", tools), h("section", "card", element)];
}
