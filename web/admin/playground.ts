// Joins any game, with as many clients as the operator likes. They stay while other pages are seen.
import { connect, type JoinOptions } from "roomtick";

import { call, poll, type GameRow } from "./api";
import { Client } from "./client";
import { button, card, fill, form, h, heading, labelled, row, select } from "./dom";
import { messageOf } from "./format";
import { recordEditor, type Editor } from "./forms";
import { fetchSchema, type AnyGame, type Fields, type Schema } from "./schema";

const clients = new Set<Client>();
let current: Client | undefined;
let joins = 0;

export function leaveAll(): void {
  for (const client of clients) client.leave();
  clients.clear();
  current = undefined;
}
addEventListener("pagehide", leaveAll);

/** Each client is a guest of its own, or it would take the seat of the one before. */
async function join(schema: Schema, given: string, wish: JoinOptions<AnyGame>): Promise<Client> {
  const token = given || (await call<{ token: string }>("guest")).rows[0].token;
  const game: AnyGame = { name: schema.game, schema: schema.text };
  const room = await connect(location.origin, { token }).join(game, { ...wish, resume: false });
  return new Client(room, schema, wish.name || `seat ${room.seat}`);
}

function joinCard(
  signal: AbortSignal,
  query: URLSearchParams,
  joined: (client: Client) => void,
): HTMLElement {
  const game = select([]);
  const name = h("input", { value: `Tester ${joins + 1}`, maxLength: 32 });
  const room = h("input", { value: query.get("room") ?? "", placeholder: "any; or a code or id" });
  const how = select([
    ["", "Play"],
    ["always", "Play in a new room"],
    ["spectate", "Spectate"],
  ]);
  const password = h("input", { type: "password", autocomplete: "off" });
  const token = h("input", { placeholder: "a new guest; or a JWT", autocomplete: "off" });
  const [optionsHolder, complaint] = [h("div"), h("span", { className: "bad", role: "alert" })];
  const submit = h("button", { className: "primary", disabled: true }, "Join");
  let chosen: { schema: Schema; options: Editor<Fields>; untouched: string } | undefined;

  game.onchange = poll(
    { signal, everyMs: 5000, trouble: (message) => message && fill(complaint, message) },
    async () => {
      if (game.length === 0) {
        const { rows } = await call<GameRow>("games", [], {}, signal);
        game.append(...select(rows.map((each) => each.game)).options);
        game.selectedIndex = Math.max(
          rows.findIndex((each) => each.game === query.get("game")),
          0,
        );
      }
      const schema = await fetchSchema(game.value, signal);
      if (schema.text === chosen?.schema.text) return;
      const options = recordEditor(schema, schema.options, schema.settings);
      chosen = { schema, options, untouched: JSON.stringify(options.read()) };
      optionsHolder.replaceChildren(options.element);
      submit.disabled = false;
    },
  );

  async function enter(): Promise<void> {
    // The choice of game may be newer than its form.
    const schema = await fetchSchema(game.value);
    const options = chosen?.schema.game === schema.game ? chosen.options.read() : undefined;
    const place = room.value.trim();
    const client = await join(schema, token.value.trim(), {
      name: name.value,
      password: password.value,
      spectate: how.value === "spectate",
      create: how.value === "always" && !place ? "always" : undefined,
      options:
        JSON.stringify(options) === chosen?.untouched
          ? undefined
          : (options as JoinOptions<AnyGame>["options"]),
      ...(/^\d{9,}$/.test(place) ? { room: place } : { code: place }),
    });
    name.value = `Tester ${++joins + 1}`;
    joined(client);
  }

  const main = h(
    "div",
    "fields",
    labelled("Game", game),
    labelled("Name", name),
    labelled("Room", room),
    labelled("As", how),
    submit,
  );
  const rest = h(
    "div",
    "fields",
    labelled("Room's password", password),
    labelled("Player's token", token),
  );
  const more = h(
    "details",
    {},
    h("summary", "dim", "Options, password and token"),
    h("div", "stack", optionsHolder, rest),
  );
  const send = (): Promise<void> =>
    enter().then(
      () => fill(complaint),
      (error) => fill(complaint, messageOf(error)),
    );
  return card("Add a client", complaint, form(send, main, more));
}

export function playground(signal: AbortSignal, query: URLSearchParams): HTMLElement[] {
  const [tabs, stage] = [h("div", "row spread"), h("div")];
  function show(client?: Client): void {
    current = client;
    const leave = (): void => {
      client?.leave();
      if (client) clients.delete(client);
      show([...clients].at(-1));
    };
    const buttons = [...clients].map((each) =>
      Object.assign(
        button(each.label, () => show(each)),
        { ariaCurrent: each === client ? "page" : null },
      ),
    );
    tabs.replaceChildren(
      ...(client ? [h("nav", "tabs", ...buttons), row(button("Leave", leave))] : []),
    );
    stage.replaceChildren(
      client?.element ??
        h("p", "empty", "Join a game to see its state and messages, and to send it yours."),
    );
    client?.refresh();
  }
  const joined = (client: Client): void => {
    clients.add(client);
    current = client;
    if (!signal.aborted) show(client);
  };
  show(current);
  return [heading("Playground"), joinCard(signal, query, joined), tabs, stage];
}
