/** The workloads, and the scenarios that run them over a transport and a network. */

/** Rooms of clients that each get `rateHz` updates a second. */
export interface Workload {
  readonly name: "arena" | "crowd" | "tables";
  readonly rooms: number;
  readonly seats: number;
  readonly rateHz: number;
}

/** A workload of entities that move as `motion` says. Each seat steers one of them. */
export interface World extends Workload {
  readonly entities: number;
  readonly size: number;
}

/** Everyone sees the whole room. */
export const arena: World = {
  name: "arena",
  rooms: 16,
  seats: 16,
  rateHz: 30,
  entities: 64,
  size: 1024,
};

/** A client sees what is within `viewRadius` of its own entity. */
export const crowd: World & { readonly viewRadius: number } = {
  name: "crowd",
  rooms: 1,
  seats: 500,
  rateHz: 20,
  entities: 10_000,
  size: 4096,
  viewRadius: 256,
};

/** Two seats take turns to mark a free cell of nine. A full board is cleared by the next move. */
export const tables: Workload = { name: "tables", rooms: 2000, seats: 2, rateHz: 0.5 };

/**
 * One client keeps each of `rooms` arena rooms open. `atOnce` others each join any of them, get
 * their first state and leave, over and over, on a new connection each time.
 */
export const joins = { rooms: 8, atOnce: 96 } as const;

/** Chances are for each entity on each tick. Entities bounce off the walls. */
export const motion = {
  unitsPerSecond: 6,
  stepsPerUnit: 64,
  headings: 256,
  kinds: 4,
  maxHp: 100,
  otherTurnChance: 0.05,
  playerTurnChance: 0.1,
  hpChance: 0.01,
} as const;

/** What the relay adds in each direction. */
export interface Network {
  readonly delayMs: number;
  readonly lossPercent: number;
}

/** Each client's connection carries `rateHz` reliable ordered messages a second, one way. */
export const lossy = {
  clients: 32,
  rateHz: 30,
  messageBytes: 16,
  network: { delayMs: 50, lossPercent: 5 },
} as const;

/** "up" is from client to server. */
export type Direction = "up" | "down";

/** A game server speaks WebSocket over "tcp". */
export type Transport = "udp" | "tcp";

export interface Scenario {
  readonly workload: Workload;
  readonly transport: Transport;
  readonly network?: Network;
  /** Clients move from their WebSocket to a WebRTC channel, as browsers do. */
  readonly webrtc?: boolean;
}

export const scenarios = {
  "arena-udp": { workload: arena, transport: "udp" },
  "arena-tcp": { workload: arena, transport: "tcp" },
  "arena-webrtc": { workload: arena, transport: "tcp", webrtc: true },
  "arena-udp-relayed": {
    workload: arena,
    transport: "udp",
    network: { delayMs: 50, lossPercent: 2 },
  },
  "tables-tcp": { workload: tables, transport: "tcp" },
  "crowd-tcp": { workload: crowd, transport: "tcp" },
  // For a peer that cannot hold 20 Hz on one core: the same ticks, each given twice the time.
  "crowd-tcp-slowed": { workload: { ...crowd, rateHz: crowd.rateHz / 2 }, transport: "tcp" },
} as const satisfies Record<string, Scenario>;

export type ScenarioName = keyof typeof scenarios;
