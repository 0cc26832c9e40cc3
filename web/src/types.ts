/** What a generated module says of its game. */
export interface Shapes {
  state: object;
  input: object;
  options: object;
  entities: object;
  fromClient: object;
  fromServer: object;
  requests: object;
  /** The names of the state's `listed` fields, of the roles in `match`, and of the leaderboards. */
  listed?: string;
  roles?: string;
  leaderboards?: string;
  /** The names of the entities that clients may own. */
  owned?: string;
}

/** What every entity has. */
export interface Entity {
  readonly id: number;
  readonly owner: number;
}

export type SmoothReader<Entity> = (entity: Entity, floats: Float32Array, at: number) => void;

/** The constant that `roomtick gen` writes. */
export interface Game<S extends Shapes = Shapes> {
  readonly name: string;
  readonly schema: string;
  /** Whether the schema has `predicted` fields. */
  readonly predicted?: boolean;
  /** Fast copies of each entity's `smooth` fields. A game works without them. */
  readonly smooth?: object & { [Type in keyof S["entities"]]?: SmoothReader<S["entities"][Type]> };
  /** Only carries the types; it has no value. */
  readonly shapes?: S;
}

type Part<G extends Game, Key extends keyof Shapes> = NonNullable<G["shapes"]>[Key];
type Names<G extends Game, Key extends keyof Shapes> = keyof Part<G, Key> & string;
type Member<Of, Key> = Of[Key & keyof Of];
type Some<T> = { [Key in keyof T]?: T[Key] extends object ? Some<T[Key]> : T[Key] };

export type StateOf<G extends Game> = Part<G, "state">;
export type InputOf<G extends Game> = Part<G, "input">;
export type EntityOf<G extends Game, Type extends Names<G, "entities">> = Part<G, "entities">[Type];

export type RoleOf<G extends Game> = Part<G, "roles"> & string;
export type LeaderboardOf<G extends Game> = Part<G, "leaderboards"> & string;
export type OptionsOf<G extends Game> = Some<Part<G, "options">>;
type Listed<G extends Game> = Pick<StateOf<G>, Part<G, "listed"> & keyof StateOf<G>>;

type Sign = "=" | "!=" | "<" | "<=" | ">" | ">=";
type Test<T> = T extends string | number | boolean ? T | `${Sign}${T}` : never;
type Tests<T> = {
  [Key in keyof T]?: T[Key] extends object ? Tests<T[Key]> : Test<T[Key]> | readonly Test<T[Key]>[];
};
/** Such as `{ mode: "teams", players: "<4", round: [">0", "<3"] }`. All must hold. */
export type Filter<G extends Game = Game> = Tests<
  Part<G, "options"> & Listed<G> & Record<"players" | "bots" | "spectators", number>
>;

export type Status = "playing" | "resuming" | "closed";
export type Unsubscribe = () => void;

/** The server's reasons, then the SDK's own. */
export type Reason =
  | "left"
  | "kicked"
  | "room_closed"
  | "timeout"
  | "too_slow"
  | "replaced"
  | "shutdown"
  | "unknown_game"
  | "unknown_room"
  | "full"
  | "bad_ticket"
  | "incompatible"
  | "malformed"
  | "too_frequent"
  | "rejected"
  | "unreachable"
  | "crashed"
  | "unauthorized"
  | "banned"
  | "wrong_password"
  | "outdated"
  | "try_again"
  | "unknown" // from a newer server
  | "invalid" // the program gave a wrong value
  | "closed" // the program used a room that it has left
  | "failed"; // WebAssembly did not load, trapped or ran out of memory

export class RoomtickError extends Error {
  override readonly name = "RoomtickError";
  readonly reason: Reason;

  constructor(reason: Reason, message: string) {
    super(message || reason.replace("_", " "));
    this.reason = reason;
  }
}

/**
 * A worse network, added to the real one. A loss is a stall of one round trip over WebSocket, and a
 * lost datagram over WebRTC.
 */
export interface Conditions {
  rttMs?: number;
  jitterMs?: number;
  lossPercent?: number;
}

export interface Stats {
  rttMs: number;
  lossPercent: number;
  bytesDown: number;
  bytesUp: number;
  updates: number;
  corrections: number;
  predictedTicks: number;
  desyncs: number;
  hashesChecked: number;
  resumes: number;
  reloads: number;
  rollbacks: number;
  /** How far behind the newest state the picture runs. */
  delayMs: number;
  /** Between two updates. */
  longestGapMs: number;
}

/** WebAssembly by URL, by path in Node, as bytes or compiled. */
export type WasmSource = string | URL | ArrayBuffer | Uint8Array | WebAssembly.Module;

/** What the SDK uses of a WebSocket. */
export interface Socket {
  binaryType: string;
  readonly bufferedAmount: number;
  onopen: ((event: never) => void) | null;
  onmessage: ((event: never) => void) | null;
  onerror: ((event: never) => void) | null;
  onclose: ((event: never) => void) | null;
  send(bytes: Uint8Array): void;
  close(): void;
}

export interface Clock {
  /** Milliseconds from 0 that never go back. */
  now(): number;
  /** Calls back once, and gives a function that cancels it. */
  after(delayMs: number, callback: () => void): () => void;
}

export interface ConnectOptions {
  /**
   * A JWT from the game's backend, a function that fetches one for each join, or a guest's token.
   * Without one the player is a guest, whom a browser remembers.
   */
  token?: string | (() => string | undefined | Promise<string | undefined>);
  /** Needed where there is no global one: `import WebSocket from "ws"`. */
  WebSocket?: new (url: string) => Socket;
  /** By default roomtick.wasm, beside the script. */
  wasm?: WasmSource;
  /** False keeps a browser on WebSocket. */
  webrtc?: boolean;
  /** Virtual time, for tests. */
  clock?: Clock;
}

/** What `join` and `queue` both take. */
export interface SeatOptions<G extends Game = Game> {
  /** The player's; cut to 32 bytes. */
  name?: string;
  /** The room has these options. */
  options?: OptionsOf<G>;
  /** Of the schema's `match`; with several, any of them. */
  role?: RoleOf<G> | readonly RoleOf<G>[];
  /** For the game's `content` option; the schema's default unless given. */
  content?: string;
  /** In a cluster; that of the node which is dialled unless given. */
  region?: string;
  /** This room's seat is given up once the new one is had, and only then. */
  insteadOf?: Pick<Room, "ticket" | "leave">;
  /** Cancels the wait, which rejects with the signal's reason. It does nothing to a joined room. */
  signal?: AbortSignal;
  conditions?: Conditions;
  /** The game's steps. With them, own entities are predicted. A URL is read again at a reload. */
  rules?: WasmSource;
  /** Unless false, a reloaded tab that asks for the same, or names the room, reclaims its seat. */
  resume?: boolean;
}

export interface JoinOptions<G extends Game = Game> extends SeatOptions<G> {
  /** Joins this room only. */
  room?: number | string;
  /** Joins the room with this code, such as "km4t-9xwr". */
  code?: string;
  /** Of the room that is named; otherwise it makes a room that has it. */
  password?: string;
  /** Makes a room that is not listed, and is found only by its code or id. */
  private?: boolean;
  /** By default a room is made if none fits. */
  create?: "always" | "never";
  /** Joins any room that passes, whatever its other options. As text: "mode=teams, players<4". */
  filter?: Filter<G> | string;
  spectate?: boolean;
  /** Reclaims the seat of an earlier room object. */
  ticket?: string;
}

export interface QueueOptions<G extends Game = Game> extends SeatOptions<G> {
  /** A secret name that so many friends share. They are matched together. */
  party?: { name: string; size: number };
  /** At once and every two seconds: how many wait for the same game and options. */
  onWaiting?: (people: number) => void;
}

/** As JSON has it: a map is an object, and bytes are text. */
type Plain<T> = T extends Uint8Array
  ? string
  : T extends Map<unknown, infer Value>
    ? Record<string, Plain<Value>>
    : { readonly [Key in keyof T]: Plain<T[Key]> };

/** A public room. It is the same object for as long as nothing about the room changes. */
export interface RoomInfo<G extends Game = Game> {
  readonly id: number;
  readonly code: string;
  /** People, without the bots. */
  readonly players: number;
  readonly bots: number;
  readonly spectators: number;
  readonly seats: number;
  readonly locked: boolean;
  /** A player who names it would get a seat. */
  readonly open: boolean;
  /** Whether it has one. */
  readonly password: boolean;
  readonly options: Plain<Part<G, "options">>;
  /** The `listed` fields. */
  readonly state: Plain<Listed<G>>;
}

/** The top rows, unless one of `rank`, `after` and `around` is given. */
export interface LeaderboardQuery {
  /** 20 unless given, and at most 100. */
  count?: number;
  /** Of the first row, from 1. */
  rank?: number;
  /** An earlier page's `next`. */
  after?: string;
  /** A `room.player`. One without a score gets no rows. */
  around?: string;
  /** Of a daily or weekly board: -1 for the one before this, or an earlier page's `period`. */
  period?: number;
  signal?: AbortSignal;
}

export interface LeaderboardRow {
  rank: number;
  player: string;
  name: string;
  score: number;
  /** If a ledger has the score: the path of the player's records in its room. */
  proof?: string;
}

export interface Leaderboard {
  game: string;
  board: string;
  period: number;
  total: number;
  rows: LeaderboardRow[];
  /** For `after`, if more rows follow. */
  next: string | null;
}

/** One seat in one room. Its objects are updated in place; assign only to those that it owns. */
export interface Room<G extends Game = Game> {
  readonly id: number;
  /** Such as "KM4T-9XWR": friends join with it. */
  readonly code: string;
  readonly seat: number;
  /** The player's public id, which is the same in every room. */
  readonly player: string;
  readonly status: Status;
  /** The server's tick that is on show, with its fraction. */
  readonly tick: number;
  /** The secret that reclaims this seat. It changes with each message, so that none is repeated. */
  readonly ticket: string;
  readonly options: Part<G, "options">;
  readonly state: StateOf<G>;
  /** By type, in no particular order. */
  readonly entities: { readonly [Type in Names<G, "entities">]: readonly EntityOf<G, Type>[] };
  readonly stats: Stats;
  /** What carries the room's updates now. */
  readonly transport: "websocket" | "webrtc";
  /** Whether this seat is the state's `host`. */
  readonly isHost: boolean;
  conditions: Conditions;

  /** What the seat wants. Assigned fields replace the standing ones; numbers are clamped. */
  get input(): Readonly<InputOf<G>>;
  set input(fields: Partial<InputOf<G>>);

  get<Type extends Names<G, "entities">>(type: Type, id: number): EntityOf<G, Type> | undefined;
  /** An entity of the type that this seat owns. */
  mine<Type extends Names<G, "entities">>(type: Type): EntityOf<G, Type> | undefined;

  /** Throws if a value is wrong, the room is closed, or 8 MiB are waiting. */
  send<Type extends Names<G, "fromClient">>(type: Type, message: Part<G, "fromClient">[Type]): void;
  /** Rejects where `send` throws, and when the server refuses or the room closes. */
  request<Type extends Names<G, "requests">>(
    type: Type,
    request: Member<Part<G, "requests">[Type], "request">,
  ): Promise<Member<Part<G, "requests">[Type], "reply">>;

  /** Makes an entity of this seat's. What is assigned to its fields reaches the others. */
  spawn<Type extends Names<G, "entities"> & Part<G, "owned">>(
    type: Type,
    fields?: Some<Omit<EntityOf<G, Type>, "id" | "owner" | "team" | "term" | "asker">>,
  ): Promise<EntityOf<G, Type>>;
  /** These reject when the room refuses. */
  despawn(entity: Entity): Promise<unknown>;
  /** Takes what is `free` or has no owner. Otherwise this seat becomes its `asker`. */
  take(entity: Entity): Promise<unknown>;
  /** To this seat itself, it turns the `asker` down. What is `free` can be given to -1. */
  give(entity: Entity, seat: number): Promise<unknown>;
  giveHost(seat: number): Promise<unknown>;

  /** Each animation frame, or 60 times a second in Node, until the room closes. */
  onFrame(callback: (seconds: number) => void): Unsubscribe;
  /** Also called at once for those already there. */
  onSpawn<Type extends Names<G, "entities">>(
    type: Type,
    callback: (entity: EntityOf<G, Type>) => void,
  ): Unsubscribe;
  onDespawn<Type extends Names<G, "entities">>(
    type: Type,
    callback: (entity: EntityOf<G, Type>) => void,
  ): Unsubscribe;
  /** Smooth motion is not reported. */
  onChange<Type extends Names<G, "entities">>(
    type: Type,
    callback: (entity: EntityOf<G, Type>, fields: (keyof EntityOf<G, Type>)[]) => void,
  ): Unsubscribe;
  onState(callback: (state: StateOf<G>, fields: (keyof StateOf<G>)[]) => void): Unsubscribe;
  onMessage<Type extends Names<G, "fromServer">>(
    type: Type,
    callback: (message: Part<G, "fromServer">[Type]) => void,
  ): Unsubscribe;
  /** A message, or a write to an owned entity, was refused. A refused request rejects instead. */
  onRefusal(callback: (error: RoomtickError) => void): Unsubscribe;
  /** The room has new rules, and perhaps a new schema and options. The program keeps its own. */
  onReload(callback: () => void): Unsubscribe;
  /** Own entities are interpolated, as the room's steps are not those of `rules`; or no longer. */
  onPrediction(callback: (predicts: boolean) => void): Unsubscribe;
  /** The room has gone back to an earlier state. Requests that it lost reject as "crashed". */
  onRollback(callback: () => void): Unsubscribe;
  onStatus(callback: (status: Status) => void): Unsubscribe;
  /** Called at once if the room has closed already. */
  onClose(callback: (reason: Reason, detail: string) => void): Unsubscribe;

  /** Moves the state to the present. Only a drawing loop that does not use `onFrame` needs it. */
  poll(): void;
  /** Gives up the seat once the messages sent so far are delivered. */
  leave(): Promise<void>;
}

export interface Server {
  /** Resolves at the first state. Rejects with a RoomtickError. */
  join<G extends Game>(game: G, options?: JoinOptions<G>): Promise<Room<G>>;
  /** Waits to be matched by rating, for as long as it takes or until `signal` aborts. */
  queue<G extends Game>(game: G, options?: QueueOptions<G>): Promise<Room<G>>;
  /** The seat that this tab had before it was reloaded, however it came by it. */
  resume<G extends Game>(game: G, options?: SeatOptions<G>): Promise<Room<G> | undefined>;
  /**
   * The game's public rooms, now and at each change. It dials again after a drop. `onError` hears
   * when that fails; without it, a failure that waiting cannot mend is thrown.
   */
  rooms<G extends Game>(
    game: G,
    callback: (rooms: readonly RoomInfo<G>[]) => void,
    onError?: (error: RoomtickError) => void,
  ): Unsubscribe;
  leaderboard<G extends Game>(
    game: G,
    board: LeaderboardOf<G>,
    query?: LeaderboardQuery,
  ): Promise<Leaderboard>;
  /** A guest's secret, from their first seat on. Given as `token`, it makes the same player. */
  readonly guestToken: string | undefined;
}
