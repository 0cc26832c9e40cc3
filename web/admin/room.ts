// One room: its state, its people and its bandwidth, and what can be done to it.
import { act, close, download, move } from "./actions";
import { call, poll, type RoomRow } from "./api";
import { bandwidth } from "./bandwidth";
import { button, card, fill, h, heading, link, mono, row, tile } from "./dom";
import { count, duration } from "./format";
import { Inspector } from "./inspector";
import { roomChips } from "./lists";
import { connections } from "./players";
import { fetchSchema, type Fields, type Schema } from "./schema";

interface State {
  tick: number;
  options: Fields;
  state: Fields;
  seats: { seat: number; name: string }[];
  entities: Record<string, Fields[]>;
}

function stateTab(signal: AbortSignal, id: string, schema: Schema): HTMLElement[] {
  let last: State | undefined;
  let isPaused = false;
  const status = h("span", "dim");
  const pause = button("Pause", () => {
    isPaused = !isPaused;
    fill(pause, isPaused ? "Resume" : "Pause");
  });
  const save = button("Save", () =>
    download(
      `${schema.game}-${id}.json`,
      Promise.resolve(new Blob([JSON.stringify(last, null, 2)])),
    ),
  );
  const inspector = new Inspector(schema, signal, row(status, pause, save));
  const trouble = (message: string): void =>
    fill(status, message || `tick ${count(last?.tick ?? 0)}`);

  poll({ signal, everyMs: 250, trouble }, async () => {
    const report = isPaused
      ? undefined
      : (await call<never, State>("state", [id], {}, signal)).report;
    if (!report || isPaused) return;
    const { options, state, seats, entities } = (last = report);
    inspector.showTree({ options, state, seats }, entities);
    inspector.plot?.show(entities, new Map(seats.map(({ seat, name }) => [seat, name])));
  });
  return [inspector.element];
}

function playersTab(signal: AbortSignal, id: string): HTMLElement[] {
  const { tools, element } = connections(signal, id);
  return [card("People", tools, element)];
}

function schemaTab(_: AbortSignal, __: string, { text }: Schema): HTMLElement[] {
  let depth = 0;
  const lines = text
    .trim()
    .split("\n")
    .map((line) => {
      const indent = "    ".repeat(Math.max(depth - Number(line.startsWith("}")), 0));
      depth += line.split("{").length - line.split("}").length;
      return h("div", {}, indent + line);
    });
  return [h("pre", "card source", ...lines)];
}

const tabs = new Map([
  ["state", stateTab],
  ["players", playersTab],
  ["bandwidth", bandwidth],
  ["schema", schemaTab],
]);

function toolsFor(room: RoomRow, schema: Schema): HTMLElement[] {
  return [
    h("a", { className: "button", href: `#/playground?game=${room.game}&room=${room.id}` }, "Join"),
    room.recorded
      ? button("Download replay", () => download(`${room.game}-${room.id}.replay`))
      : button("Record", () => act(call("record", [room.id]), "Recording")),
    // The button outlasts this row, and the worker may have changed by then.
    Object.assign(
      button("Move", () => move(room)),
      { value: `${room.worker}` },
    ),
    Object.assign(
      button("Close", () => close(room, schema), "danger"),
      { value: room.code },
    ),
  ];
}

/** The room that was last on show, so that a change of tab need not wait for the server. */
let known: { room: RoomRow; schema: Schema } | undefined;

export function room(signal: AbortSignal, id: string, chosen = "state"): HTMLElement[] {
  const [title, tools, tiles, body] = [row("Room"), row(), h("div", "tiles"), h("div", "stack")];
  const notice = h("p", "notice");
  const links = [...tabs.keys()].map((name) =>
    Object.assign(link(`#/rooms/${id}/${name}`, name), {
      ariaCurrent: name === chosen ? "page" : null,
    }),
  );
  let tab: { schema: Schema; life: AbortController } | undefined;
  signal.addEventListener("abort", () => tab?.life.abort());

  function show(room: RoomRow, schema: Schema): void {
    known = { room, schema };
    if (tab?.schema !== schema) {
      tab?.life.abort();
      tab = { schema, life: new AbortController() };
      body.replaceChildren(...(tabs.get(chosen) ?? stateTab)(tab.life.signal, id, schema));
    }
    fill(notice);
    fill(
      title,
      link(`#/rooms?find=${room.game}`, room.game),
      mono(room.join_code),
      roomChips(room),
    );
    fill(tools, ...toolsFor(room, schema));
    fill(
      tiles,
      tile(
        "Players",
        `${room.players} / ${room.seats}`,
        `${room.bots} bots, ${room.spectators} watching`,
      ),
      tile(
        "Tick",
        schema.tick_hz ? `${schema.tick_hz} Hz` : "none",
        `code ${room.code.slice(0, 7)}`,
      ),
      tile("Worker", room.worker, `room ${room.id}`),
      tile("Age", duration(room.age_s), schema.lasting && "a lasting world"),
    );
  }

  if (known && `${known.room.id}` === id) show(known.room, known.schema);
  else known = undefined;
  poll(
    { signal, everyMs: 1000, trouble: (message) => message && fill(notice, message) },
    async () => {
      const { rows } = await call<RoomRow>("rooms", [], { find: id, count: 1 }, signal);
      const found = rows.find((each) => `${each.id}` === id);
      if (found)
        return show(
          found,
          known?.room.code === found.code ? known.schema : await fetchSchema(id, signal),
        );
      tab?.life.abort();
      tab = known = undefined;
      fill(tools);
      fill(
        notice,
        "This room has ended, or is on another node. ",
        link(`#/replays?find=${id}`, "Its replays"),
      );
    },
  );
  return [heading(title, tools), notice, tiles, h("nav", "tabs", ...links), body];
}
