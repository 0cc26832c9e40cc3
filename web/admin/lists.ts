// The pages that are one list: rooms, bans and replays.
import { act, ban, download } from "./actions";
import { call, poll, type RoomRow } from "./api";
import { bar, button, chip, fill, h, heading, link, mono, row } from "./dom";
import { bytes, count, duration, moment } from "./format";
import { pagedTable, searchBox, Table, type Column } from "./table";

export const roomChips = (room: RoomRow): HTMLElement =>
  row(room.private && chip("private"), room.recorded && chip("recording", "bad"));

const roomColumns: Column<RoomRow>[] = [
  { title: "Room", cell: ({ id, join_code }) => link(`#/rooms/${id}`, mono(join_code)) },
  { title: "Game", sort: "game", cell: ({ game }) => game },
  {
    title: "Players",
    sort: "players",
    cell: ({ players, seats }) =>
      row(bar(players / seats), h("span", "figure", `${players} / ${seats}`)),
  },
  { title: "Bots", sort: "bots", kind: "number", cell: ({ bots }) => bots },
  { title: "Spectators", sort: "spectators", kind: "number", cell: ({ spectators }) => spectators },
  { title: "Worker", sort: "worker", kind: "number", cell: ({ worker }) => worker },
  { title: "Age", sort: "age_s", kind: "number", cell: ({ age_s }) => duration(age_s) },
  { title: "Id", sort: "id", kind: "number", cell: ({ id }) => h("span", "mono dim", id) },
  { title: "", kind: "tools", cell: roomChips },
];

export function rooms(signal: AbortSignal, query: URLSearchParams): HTMLElement[] {
  const { tools, element } = pagedTable(
    {
      verb: "rooms",
      columns: roomColumns,
      keyOf: ({ id }) => id,
      placeholder: "Find by code, id or game",
      ifEmpty: "No room is running. The playground can start one.",
      everyMs: 1000,
      find: query.get("find") ?? "",
      sort: "-players",
    },
    signal,
  );
  return [heading("Rooms", tools), element];
}

export interface ReplayRow {
  file: string;
  bytes: number;
  written: string;
}

export function replays(signal: AbortSignal, query: URLSearchParams): HTMLElement[] {
  const { tools, element } = pagedTable<ReplayRow>(
    {
      verb: "replays",
      columns: [
        {
          title: "File",
          cell: ({ file }) => row(mono(file), file.includes("-fault-") && chip("crash", "bad")),
        },
        { title: "Written", cell: ({ written }) => moment(written) },
        { title: "Size", kind: "number", cell: (replay) => bytes(replay.bytes) },
        { title: "", kind: "tools", cell: ({ file }) => button("Download", () => download(file)) },
      ],
      keyOf: ({ file }) => file,
      placeholder: "Find by game or room's id",
      ifEmpty: "Nothing has been recorded. Press Record on a room's page.",
      everyMs: 5000,
      find: query.get("find") ?? "",
    },
    signal,
  );
  return [
    heading("Replays", tools),
    element,
    h("p", "dim", "To watch one: ", mono("roomtick replay FILE --serve")),
  ];
}

interface BanRow {
  player: string;
  game: string;
  until: string;
  reason: string;
}

const mostBansShown = 200;

export function bans(signal: AbortSignal): HTMLElement[] {
  const lift = ({ player, game }: BanRow): Promise<void> =>
    act(call("unban", [player, game]), "The ban is lifted");
  const table = new Table<BanRow>(
    [
      { title: "Player", cell: ({ player }) => h("bdi", "mono", player) },
      { title: "Game", cell: ({ game }) => (game === "*" ? "every game" : game) },
      { title: "Until", cell: ({ until }) => moment(until) },
      { title: "Reason", kind: "wide", cell: ({ reason }) => h("bdi", {}, reason) },
      { title: "", kind: "tools", cell: (each) => button("Lift", () => lift(each)) },
    ],
    ({ player, game }) => `${game} ${player}`,
  );
  let all: BanRow[] = [];
  const range = h("span", "dim");
  function show(): void {
    const find = search.value.trim().toLowerCase();
    const found = all.filter(({ player, reason }) =>
      `${player} ${reason}`.toLowerCase().includes(find),
    );
    table.show(found.slice(0, mostBansShown), find ? "Nothing matches." : "Nobody is banned.");
    fill(range, found.length > mostBansShown && `${mostBansShown} of ${count(found.length)}`);
  }
  const search = searchBox("Find by id or reason", show);
  poll({ signal, everyMs: 10000, trouble: table.trouble }, async () => {
    all = (await call<BanRow>("bans", [], {}, signal)).rows;
    show();
  });
  return [
    heading(
      "Bans",
      search,
      range,
      button("Ban a player", () => ban()),
    ),
    h("section", "card", table.element),
  ];
}
