// A room as the program sees it. types.ts has the contract.
import { Core } from "./core.js";
import { attempt, News, Signal } from "./events.js";
import { named, readLayout, type Fields, type Layout, type Message, type Type } from "./layout.js";
import { Pump } from "./pump.js";
import { requestFor, type Wish } from "./request.js";
import { Steps } from "./steps.js";
import {
  RoomtickError,
  type Clock,
  type Conditions,
  type ConnectOptions,
  type Entity,
  type Game,
  type Reason,
  type SmoothReader,
  type Stats,
  type Status,
  type Unsubscribe,
  type WasmSource,
} from "./types.js";
import { gather, read, write } from "./values.js";
import { compileAgain, describe, type Imports } from "./wasm.js";
import { Wire } from "./wire.js";
import { SharedState, Table } from "./world.js";

export interface Platform {
  url: string;
  WebSocket: NonNullable<ConnectOptions["WebSocket"]>;
  clock: Clock;
  webrtc?: boolean;
  core: WebAssembly.Module;
  rules?: WebAssembly.Module;
}

interface Promised<T> {
  resolve(value: T): void;
  reject(error: RoomtickError): void;
}

/** `rt_status`, and the failures of `rt_result`. The program has no room while it waits. */
const statuses = [undefined, "playing", "resuming", "closed"] as const;
const failures = [undefined, "invalid", "full", "closed"] as const;
const statNames = [
  ...(["rttMs", "lossPercent", "bytesDown", "bytesUp", "updates", "corrections"] as const),
  ...(["predictedTicks", "desyncs", "hashesChecked", "resumes", "delayMs"] as const),
  ...(["longestGapMs", "reloads", "rollbacks"] as const),
];
const mostOfConditions = { rttMs: 10000, jitterMs: 10000, lossPercent: 100 };
/** `rt_deed_verb`, or none. */
const enum Verb {
  Send,
  Spawn = 2,
  Despawn,
  Take,
  Give,
}
const mostFramesToArrive = 300;
const frameMs = 1000 / 60;

export class LiveRoom {
  id = 0;
  seat = -1;
  code = "";
  player = "";
  /** Unset only before the program has the room. */
  status?: Status;
  readonly options: Fields = {};
  state: Fields = {};
  readonly entities: Record<string, readonly Fields[]> = {};
  /** Settles at the first state. */
  readonly joined: Promise<void>;
  pump!: Pump;

  #core!: Core;
  #wire!: Wire;
  #layout!: Layout;
  #steps?: Steps;
  #shared!: SharedState;
  readonly #clock: Clock;
  #joining!: Promised<void>;
  #ending?: [Reason, string];
  #inputAt = 0;
  #pretended: Required<Conditions> = { rttMs: 0, jitterMs: 0, lossPercent: 0 };
  #cancelFrame?: () => void;
  #onWaiting?: (people: number) => void;

  readonly #tables: Table[] = [];
  readonly #tableNamed = new Map<string, Table>();
  readonly #messageNamed = new Map<string, Message>();
  readonly #requestNamed = new Map<string, Message>();
  readonly #inboxes: Signal<[unknown]>[] = [];
  readonly #inboxNamed = new Map<string, Signal<[unknown]>>();
  readonly #requests = new Map<number, Promised<unknown>>();

  readonly #news = new News();
  readonly #framed = new Signal<[number]>();
  readonly #refused = new Signal<[RoomtickError]>();
  readonly #statusChanged = new Signal<[Status]>();
  readonly #reloaded = new Signal<[]>();
  readonly #predictionChanged = new Signal<[boolean]>();
  readonly #rolledBack = new Signal<[]>();
  readonly #closed = new Signal<[Reason, string]>();

  private constructor(clock: Clock) {
    this.#clock = clock;
    this.joined = new Promise((resolve, reject) => (this.#joining = { resolve, reject }));
  }

  /** Checks the options and starts to join. */
  static async start(platform: Platform, game: Game, join: Wish): Promise<LiveRoom> {
    const room = new LiveRoom(platform.clock);
    room.#steps = platform.rules && (await Steps.start(platform.rules, game));
    room.#core = await Core.start(platform.core, room.#imports());
    room.#create(game, join);
    room.#onWaiting = join.onWaiting;
    room.pump = new Pump(room.#core, platform.clock, {
      updated: (status) => room.#updated(statuses[status]),
      crashed: (error) => room.#crashed(error),
    });
    room.#wire = new Wire(platform.url, platform.WebSocket, room.pump, platform.webrtc);
    room.conditions = join.conditions ?? {};
    room.onReload(() => void room.#renewSteps(game, join.rules));
    room.pump.run();
    return room;
  }

    #create(game: Game, join: Wish): void {
    const core = this.#core;
    const news = this.#news;
    core.create(requestFor(game, join), !!this.#steps);

const layout = (this.#layout = readLayout(core));
    write(core, layout.options, core.scratch(layout.options.size), join.options ?? {}, false);
    this.#inputAt = core.bridge.resize(0, layout.input.size);
    core.bridge.reset(layout.input.address, this.#inputAt);
    this.#steps?.bind(core, layout);
    this.#shared = new SharedState(core, layout.state, news);
    this.state = this.#shared.value;

    const generated = game.smooth as Record<string, SmoothReader<Fields>> | undefined;
    for (const record of layout.entities) {
      const table = new Table(core, record, news, generated?.[record.name]);
      this.#tables.push(table);
      this.#tableNamed.set(record.name, table);
      this.entities[record.name] = table.all;
    }
    for (const message of layout.messages) {
      const { index, record, reply, fromClient, toClient } = message;
      if (fromClient) (reply ? this.#requestNamed : this.#messageNamed).set(record.name, message);
      if (toClient) this.#inboxNamed.set(record.name, (this.#inboxes[index] = new Signal()));
    }
  }

  /** Rules that cannot be had, or are for another schema, leave the old ones in use. */
  async #renewSteps(game: Game, rules?: WasmSource): Promise<void> {
    const { reloads } = this.stats;
    const steps = await compileAgain(rules, (module) => Steps.start(module, game)).catch(() => {});
    if (!steps || this.pump.stopped || reloads !== this.stats.reloads) return;
    this.#steps = steps;
    steps.bind(this.#core, this.#layout);
  }

  /** Reads what depends on the server's schema. */
  #learnRoom(): void {
    const core = this.#core;
    const { options } = core.session();
    read(core.heap, this.#layout.options, options, this.options);
    for (const part of [this.#shared, ...this.#tables]) part.learnSmooth();
  }

  // ---- What the core tells ----

  #imports(): Imports {
    const tables = this.#tables;
    const news = this.#news;
    return {
      open: (_context, _transport, _path, place) => this.#wire.open(place),
      aim: (_context, url) => this.#wire.aim(this.#core.heap.text(url)),
      shut: () => this.#wire.shut(),
      send: (at, size, path) => this.#wire.send(this.#core.heap.refresh().bytes, at, size, path),
      step: (type, entity, input, dt, tick) => this.#steps!.run(type, entity, input, dt, tick),
      spawn: (_, type, at) => tables[type]!.spawn(at),
      despawn: (_, type, at) => tables[type]!.despawn(at),
      confirm: (_, type, at, launchedAs) => tables[type]!.confirm(at, launchedAs),
      change: (type, at, low, high) => tables[type]!.change(at, low, high),
      state: (at, low, high) => this.#shared.change(at, low, high),
      message: (_, type, at) => {
        const message = read(this.#core.heap.refresh(), this.#layout.messages[type]!.record, at);
        news.add(() => this.#inboxes[type]!.emit([message]));
      },
      reply: (_, number, type, at) => {
        const reply = read(this.#core.heap.refresh(), this.#layout.messages[type]!.reply!, at);
        news.add(() => this.#takeRequest(number)?.resolve(reply));
      },
      refusal: (_, number, reason, detail) => {
        const error = new RoomtickError(this.#core.reason(reason), this.#core.heap.text(detail));
        news.add(() => {
          const request = this.#takeRequest(number);
          if (request) request.reject(error);
          else this.#refused.emit([error]);
        });
      },
      done: (_, number, id) => news.add(() => this.#takeRequest(number)?.resolve(id)),
      hidden: () => globalThis.document?.hidden,
      gather: (type, at) => {
        const { entities, state } = this.#layout;
        const value = tables[type]?.get(this.#core.heap.refresh().int(at)) ?? this.state;
        gather(this.#core, entities[type] ?? state, at, value, (error) =>
          news.add(() => this.#refused.emit([error])),
        );
      },
      reload: () => {
        this.#learnRoom();
        news.add(() => this.#reloaded.emit([]));
      },
      prediction: (_, predicts) => news.add(() => this.#predictionChanged.emit([!!predicts])),
      waiting: (_, people) => queueMicrotask(() => this.#onWaiting?.(people)),
      rollback: () => news.add(() => this.#rolledBack.emit([])),
    };
  }

  #takeRequest(number: number): Promised<unknown> | undefined {
    const request = this.#requests.get(number);
    this.#requests.delete(number);
    return request;
  }

  #updated(status: Status | undefined): void {
    if (status && status !== this.status) this.#changeStatus(status);
    const { floats } = this.#core.heap;
    this.#shared.blend(floats);
    for (const table of this.#tables) table.blend(floats);
    this.#news.tell();
  }

  #changeStatus(status: Status): void {
    const core = this.#core;
    const session = core.session();
    // A room that ended just after its first state was still joined, and has messages to give.
    if (!this.status && (status !== "closed" || (session.options && this.stats.updates > 0))) {
      this.id = session.room;
      this.seat = session.seat;
      this.code = core.heap.text(session.code);
      this.player = core.heap.text(session.player);
      this.#learnRoom();
      this.status = "playing";
      this.#joining.resolve();
      queueMicrotask(() => this.pump.onNextTask(() => this.#release()));
    }
    if (status === "closed")
      this.#close(...core.ending());
    else if (status !== this.status) this.#setStatus(status);
  }

  /** By now the code after the program's `await` has added its callbacks. */
  #release(): void {
    this.#news.held = false;
    this.#news.tell();
  }

  #setStatus(status: Status): void {
    this.status = status;
    this.#news.add(() => this.#statusChanged.emit([status]));
  }

  #crashed(error: unknown): void {
    this.#wire.shut();
    this.#close("failed", `the client stopped: ${describe(error)}`);
    this.#news.tell();
  }

  #close(reason: Reason, detail: string): void {
    const error = new RoomtickError(reason, detail);
    this.pump.stop();
    this.#cancelFrame?.();
    this.#joining.reject(error);
    this.#setStatus("closed");
    this.#news.add(() => {
      for (const request of this.#requests.values()) request.reject(error);
      this.#requests.clear();
      this.#ending = [reason, detail];
      this.#closed.emit(this.#ending);
    });
  }

  // ---- What the program reads ----

  get tick(): number {
    return this.#core.session().tick;
  }

  get ticket(): string {
    return this.#core.heap.text(this.#core.session().ticket);
  }

  get token(): string {
    return this.#core.heap.text(this.#core.session().token);
  }

  get transport(): Wire["transport"] {
    return this.#wire.transport;
  }

  get stats(): Stats {
    return this.#core.numbers(this.#core.bridge.stats(), statNames);
  }

  get isHost(): boolean {
    return this.state.host === this.seat;
  }

  #table(type: string): Table {
    return named(this.#tableNamed, "entity", type);
  }

  get(type: string, id: number): Fields | undefined {
    return this.#table(type).get(id);
  }

  mine(type: string): Fields | undefined {
    return this.#table(type).all.find((entity) => entity.owner === this.seat);
  }

  // ---- What the program sends ----

  get input(): unknown {
    return Object.freeze(read(this.#core.heap.refresh(), this.#layout.input, this.#inputAt));
  }

  /** Through a draft, so that a wrong field changes nothing. */
  set input(fields: unknown) {
    const core = this.#core;
    const inputAt = this.#inputAt;
    const { size } = this.#layout.input;
    const draft = core.scratch(size);
    core.heap.bytes.copyWithin(draft, inputAt, inputAt + size);
    write(core, this.#layout.input, draft, fields, true);
    core.heap.bytes.copyWithin(inputAt, draft, draft + size);
    if (!this.pump.stopped) core.bridge.input(inputAt);
  }

  get conditions(): Conditions {
    return Object.freeze(this.#pretended);
  }

  set conditions(given: Conditions) {
    const conditions = { rttMs: 0, jitterMs: 0, lossPercent: 0 };
    for (const [name, value = 0] of Object.entries(given) as [keyof Conditions, unknown][]) {
      const most = named(new Map(Object.entries(mostOfConditions)), "condition", name);
      if (typeof value !== "number" || !(value >= 0 && value <= most))
        throw new RoomtickError("invalid", `conditions.${name} takes a number from 0 to ${most}`);
      conditions[name] = value;
    }
    this.#pretended = conditions;
    this.#core.bridge.setConditions(conditions.rttMs, conditions.jitterMs, conditions.lossPercent);
  }

  /** Gives the post's number. `subject` is a type, or an entity's id. */
  #post(verb: Verb, subject: number, to = 0, record?: Type, value?: unknown): number {
    const core = this.#core;
    if (this.pump.stopped) throw new RoomtickError("closed", "the room has closed");
    const at = core.scratch(record?.size ?? 0);
    if (record) {
      core.bridge.reset(record.address, at);
      write(core, record, at, value, false);
    }
    let outcome: number;
    try {
      outcome = core.bridge.post(verb, subject, to, at);
    } catch (error) {
      this.#crashed(error);
      throw new RoomtickError("failed", describe(error));
    }
    const { result, number, fault } = core.numbers(outcome, ["result", "number", "fault"]);
    if (result) throw new RoomtickError(failures[result] ?? "failed", core.heap.text(fault));
    this.pump.soon();
    return number;
  }

  #ask(...post: [Verb, number, number?, Type?, unknown?]): Promise<unknown> {
    return new Promise((resolve, reject) =>
      this.#requests.set(this.#post(...post), { resolve, reject }),
    );
  }

  send(type: string, message: unknown = {}): void {
    const { index, record } = named(this.#messageNamed, "client's message", type);
    this.#post(Verb.Send, index, 0, record, message);
  }

  request(type: string, request: unknown = {}): Promise<unknown> {
    return new Promise((resolve, reject) => {
      const { index, record } = named(this.#requestNamed, "request", type);
      this.#requests.set(this.#post(Verb.Send, index, 0, record, request), { resolve, reject });
    });
  }

  async spawn(type: string, fields: unknown = {}): Promise<Fields> {
    const table = this.#table(type);
    const index = this.#tables.indexOf(table);
    const id = await this.#ask(Verb.Spawn, index, 0, this.#layout.entities[index], fields);
    // A frame that was over its budget may have left the entity for a later one.
    for (let frames = 0; frames < mostFramesToArrive; frames++) {
      const entity = table.get(id as number);
      if (entity) return entity;
      await new Promise<void>((resolve) => this.#clock.after(frameMs, resolve));
    }
    throw new RoomtickError("rejected", "the entity is gone");
  }

  despawn({ id }: Entity): Promise<unknown> {
    return this.#ask(Verb.Despawn, id);
  }

  take({ id }: Entity): Promise<unknown> {
    return this.#ask(Verb.Take, id);
  }

  give({ id }: Entity, seat: number): Promise<unknown> {
    return this.#ask(Verb.Give, id, seat);
  }

  giveHost(seat: number): Promise<unknown> {
    return this.#ask(Verb.Give, 0, seat);
  }

  /** For roomtick/wallet: those since the last call, good until the room next runs. */
  takeUpdates(): Uint8Array {
    const { at, size } = this.#core.numbers(this.#core.bridge.updates(), ["at", "size"]);
    return this.#core.heap.bytes.subarray(at, at + size);
  }

  poll(): void {
    this.pump.poll();
  }

  leave(): Promise<void> {
    this.#core.bridge.leave();
    this.pump.soon();
    return new Promise((resolve) => this.onClose(() => resolve()));
  }

  /** Gives up a join. A seat that is on its way is given back. */
  cancel(): void {
    this.#onWaiting = undefined;
    this.#release();
    void this.leave();
  }

  // ---- Callbacks ----

  #awaitFrame(lastMs: number): void {
    const frame = (): void => {
      const nowMs = this.#clock.now();
      this.pump.poll();
      if (!this.pump.stopped) this.#framed.emit([Math.min((nowMs - lastMs) / 1000, 0.25)]);
      this.#cancelFrame = undefined;
      if (this.#framed.listeners.length > 0) this.#awaitFrame(nowMs);
    };
    if (this.pump.stopped) return;
    if (typeof requestAnimationFrame === "function") {
      const handle = requestAnimationFrame(frame);
      this.#cancelFrame = () => cancelAnimationFrame(handle);
    } else {
      this.#cancelFrame = this.#clock.after(frameMs, frame);
    }
  }

  onFrame(callback: (seconds: number) => void): Unsubscribe {
    if (!this.#cancelFrame) this.#awaitFrame(this.#clock.now());
    return this.#framed.add(callback);
  }

  onSpawn(type: string, callback: (entity: Fields) => void): Unsubscribe {
    const table = this.#table(type);
    const unsubscribe = table.spawned.add(callback);
    for (const entity of [...table.all]) attempt(callback, entity);
    return unsubscribe;
  }

  onDespawn(type: string, callback: (entity: Fields) => void): Unsubscribe {
    return this.#table(type).despawned.add(callback);
  }

  onChange(type: string, callback: (entity: Fields, fields: string[]) => void): Unsubscribe {
    return this.#table(type).changed.add(callback);
  }

  onState(callback: (state: Fields, fields: string[]) => void): Unsubscribe {
    return this.#shared.changed.add(callback);
  }

  onMessage(type: string, callback: (message: unknown) => void): Unsubscribe {
    return named(this.#inboxNamed, "server's message", type).add(callback);
  }

  onRefusal(callback: (error: RoomtickError) => void): Unsubscribe {
    return this.#refused.add(callback);
  }

  onReload(callback: () => void): Unsubscribe {
    return this.#reloaded.add(callback);
  }

  onPrediction(callback: (predicts: boolean) => void): Unsubscribe {
    return this.#predictionChanged.add(callback);
  }

  onRollback(callback: () => void): Unsubscribe {
    return this.#rolledBack.add(callback);
  }

  onStatus(callback: (status: Status) => void): Unsubscribe {
    return this.#statusChanged.add(callback);
  }

  onClose(callback: (reason: Reason, detail: string) => void): Unsubscribe {
    if (this.#ending) attempt(callback, ...this.#ending);
    return this.#closed.add(callback);
  }
}
