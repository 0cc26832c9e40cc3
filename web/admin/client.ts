// One of the playground's clients: the SDK itself, given a schema in place of generated code.
import type { Room } from "roomtick";

import { button, card, chip, fill, form, h, labelled, link, mono, row, select, tile } from "./dom";
import { count, messageOf, milliseconds, rate } from "./format";
import { recordEditor } from "./forms";
import { Inspector } from "./inspector";
import { Owning } from "./owning";
import {
  isForClients,
  type AnyGame,
  type Field,
  type Fields,
  type MessageType,
  type Schema,
} from "./schema";
import { preview, Tree } from "./tree";

const keptLines = 200;
const refreshMs = 200;

interface Line {
  time: Date;
  kind: "sent" | "received" | "error" | "status";
  name: string;
  value: unknown;
}

function lineElement({ time, kind, name, value }: Line): HTMLElement {
  const text = typeof value === "string" ? value : preview(value, 200);
  const stamp = `${time.toLocaleTimeString("en-GB")}.${`${time.getMilliseconds()}`.padStart(3, "0")}`;
  const summary = h(
    "summary",
    {},
    h("span", "dim", stamp),
    chip(kind, kind),
    h("b", {}, name),
    h("bdi", {}, text),
  );
  const element = h("details", {}, summary);
  const unfold = (): void => {
    const tree = new Tree();
    tree.show(typeof value === "string" ? { text } : (value as object));
    element.append(tree.element);
  };
  element.addEventListener("toggle", unfold, { once: true });
  return element;
}

/** Without the fields that the server keeps to itself, which a client holds only as defaults. */
function visible(value: Fields, fields: Field[]): Fields {
  const names = ["id", ...fields.filter(isForClients).map(({ name }) => name)];
  return Object.fromEntries(
    names.filter((name) => name in value).map((name) => [name, value[name]]),
  );
}

export class Client {
  readonly element: HTMLElement;
  readonly label: string;
  readonly #room: Room<AnyGame>;
  readonly #schema: Schema;
  readonly #life = new AbortController();
  readonly #tiles = h("div", "tiles");
  readonly #log = h("div", { className: "log mono", role: "log" });
  readonly #inspector: Inspector;
  readonly #owning?: Owning;
  readonly #filter: HTMLSelectElement;
  #unshown: Line[] = [];
  #traffic = { atMs: performance.now(), down: 0, up: 0, downPerS: 0, upPerS: 0 };

  constructor(room: Room<AnyGame>, schema: Schema, label: string) {
    this.#room = room;
    this.#schema = schema;
    this.label = label;
    this.#inspector = new Inspector(
      schema,
      this.#life.signal,
      h("span", "dim", "as this client has it"),
    );
    this.#filter = Object.assign(
      select([["", "All"], ...schema.messages.map(({ name }) => name)]),
      { ariaLabel: "Messages to log" },
    );
    const log = card(
      "Messages",
      row(
        this.#filter,
        button("Clear", () => fill(this.#log)),
      ),
      this.#log,
    );
    if (schema.owned_state || schema.entities.some(({ owned }) => owned))
      this.#owning = new Owning(room, schema, (name, work) => this.#attempt(name, work));
    const controls = h(
      "div",
      "stack",
      this.#inputCard(),
      this.#sendCard(),
      this.#owning?.element,
      this.#networkCard(),
    );
    this.element = h(
      "div",
      "stack",
      this.#tiles,
      h("div", "pair controls", controls, log),
      this.#inspector.element,
    );

    for (const { name, to_client } of schema.messages)
      if (to_client) room.onMessage(name, (message) => this.#note("received", name, message));
    room.onRefusal((error) => this.#note("error", error.reason, error.message));
    room.onStatus((status) => status !== "closed" && this.#note("status", status, ""));
    room.onReload(() => this.#note("status", "reloaded", "the room runs new code"));
    room.onClose((reason, detail) =>
      this.#note("status", "closed", detail ? `${reason}: ${detail}` : reason),
    );
    room.onFrame(
      () =>
        this.element.isConnected &&
        this.#inspector.plot?.show(room.entities, new Map([[room.seat, label]])),
    );
    this.#note("status", "joined", `seat ${room.seat} as ${room.player}`);
    const timer = setInterval(() => this.refresh(), refreshMs);
    this.#life.signal.addEventListener("abort", () => clearInterval(timer));
  }

  leave(): void {
    this.#life.abort();
    void this.#room.leave();
  }

  #note(kind: Line["kind"], name: string, value: unknown): void {
    const only = this.#filter.value;
    if (
      only &&
      (kind === "sent" || kind === "received") &&
      name !== only &&
      name !== `${only} reply`
    )
      return;
    if (this.#unshown.push({ time: new Date(), kind, name, value }) > keptLines)
      this.#unshown.shift();
  }

  async #attempt(name: string, work: () => unknown): Promise<void> {
    try {
      await work();
    } catch (error) {
      this.#note("error", name, messageOf(error));
    }
    this.refresh();
  }

  #inputCard(): HTMLElement | false {
    if (this.#schema.input.length === 0) return false;
    const { element, read } = recordEditor(this.#schema, this.#schema.input);
    const apply = (): unknown =>
      fields.checkValidity() && this.#attempt("input", () => (this.#room.input = read()));
    const fields = Object.assign(form(apply, element), { oninput: apply });
    return card("Input", h("span", "dim", "sent as it changes"), fields);
  }

  #messageForm({ name, fields, reply }: MessageType): HTMLElement {
    const { element, read } = recordEditor(this.#schema, fields);
    const send = async (): Promise<void> => {
      const value = read();
      const answer = reply ? this.#room.request(name, value) : this.#room.send(name, value);
      this.#note("sent", name, value);
      if (reply) this.#note("received", `${name} reply`, await answer);
    };
    return form(
      () => this.#attempt(name, send),
      element,
      h("button", "primary", reply ? "Send request" : "Send"),
    );
  }

  #sendCard(): HTMLElement | false {
    const messages = this.#schema.messages.filter(({ from_client }) => from_client);
    if (messages.length === 0) return false;
    const picker = Object.assign(select(messages.map(({ name }) => name)), {
      ariaLabel: "Message",
    });
    const forms: HTMLElement[] = [];
    const holder = h("div");
    const choose = (): void =>
      holder.replaceChildren(
        (forms[picker.selectedIndex] ??= this.#messageForm(messages[picker.selectedIndex])),
      );
    picker.onchange = choose;
    choose();
    return card("Send", picker, holder);
  }

  #networkCard(): HTMLElement {
    const box = (max: number): HTMLInputElement =>
      h("input", { type: "number", min: "0", max: `${max}`, value: "0" });
    const [rtt, jitter, loss] = [box(10000), box(10000), box(100)];
    const apply = (): void => {
      if (fields.checkValidity())
        this.#room.conditions = {
          rttMs: Number(rtt.value),
          jitterMs: Number(jitter.value),
          lossPercent: Number(loss.value),
        };
    };
    const fields = form(
      apply,
      h(
        "div",
        "fields",
        labelled("Round trip, ms", rtt),
        labelled("Jitter, ms", jitter),
        labelled("Loss, %", loss),
      ),
    );
    fields.oninput = apply;
    return card("A worse network", null, fields);
  }

  refresh(): void {
    if (!this.element.isConnected || document.hidden) return;
    const room = this.#room;
    const { rttMs, bytesDown, bytesUp, updates, resumes } = room.stats;
    const before = this.#traffic;
    const seconds = (performance.now() - before.atMs) / 1000;
    if (seconds >= 1) {
      const [downPerS, upPerS] = [
        (bytesDown - before.down) / seconds,
        (bytesUp - before.up) / seconds,
      ];
      this.#traffic = { atMs: performance.now(), down: bytesDown, up: bytesUp, downPerS, upPerS };
    }
    fill(
      this.#tiles,
      tile(
        "Room",
        link(`#/rooms/${room.id}`, mono(room.code)),
        `${this.#schema.game}, seat ${room.seat}`,
      ),
      tile(
        "Status",
        h("span", room.status === "playing" ? "good" : "warn", room.status),
        `${count(updates)} updates`,
      ),
      tile("Round trip", milliseconds(rttMs), `${resumes} resumes`),
      tile("Received", rate(this.#traffic.downPerS), `${rate(this.#traffic.upPerS)} sent`),
    );

    this.#owning?.refresh();
    this.#log.prepend(...this.#unshown.splice(0).reverse().map(lineElement));
    while (this.#log.childElementCount > keptLines) this.#log.lastElementChild!.remove();
    const entities = this.#schema.entities.map(
      ({ name, fields }) =>
        [name, room.entities[name].map((entity) => visible(entity, fields))] as const,
    );
    this.#inspector.showTree(
      {
        options: visible(room.options, this.#schema.options),
        state: visible(room.state, this.#schema.state),
      },
      Object.fromEntries(entities),
    );
  }
}
