/** What a system must supply to be measured. Each file in systems/ default-exports a `System`. */
import type { Child } from "./child.ts";
import type { Direction, Scenario, ScenarioName, Transport } from "./workloads.ts";

export interface System {
  /** The scenarios that `serve` can run. */
  readonly scenarios: readonly ScenarioName[];
  /** Starts a fresh server, and resolves once it accepts clients. */
  serve(run: Run, scenario: Scenario): Promise<Server>;
  /**
   * Runs the lossy workload one way: `warmUpSeconds` of untimed messages, then `seconds` of timed
   * ones, and waits for them all. Clients dial the port that `relayTo` gives for the server's.
   */
  lossy?(run: Run, direction: Direction, relayTo: RelayTo): Promise<Delivery>;
  /** Starts a fresh server and the joins workload, for each transport that the system has. */
  readonly joins?: Partial<Record<Transport, (run: Run) => Promise<Churn>>>;
  /** Records real arena updates, then times the JavaScript SDK's receive path on them. */
  decode?(run: Run): Promise<Decoding>;
  /** The paths of the files that a browser loads to use the SDK. */
  sdkFiles?(run: Run): readonly string[];
}

/** One measurement of one system. All that it starts or stores is removed when it ends. */
export interface Run {
  /** The build folder. The benchmarks' C programs are in its bench/. */
  readonly binaries: string;
  /** An empty folder for the system's data. */
  readonly scratch: string;
  readonly warmUpSeconds: number;
  readonly seconds: number;
  /** A loopback port that is free for both TCP and UDP. */
  freePort(): Promise<number>;
  /** Starts the program at a path, pinned to the server's core or the load's. */
  start(core: "server" | "load", program: string, args: readonly (string | number)[]): Child;
}

export interface Server {
  /** The root of the process tree whose CPU and memory count. */
  readonly pid: number;
  readonly port: number;
  /**
   * Fills `rooms` more rooms with clients that dial `port`, which may be a relay's, and resolves
   * once all have joined. A workload of many rooms is loaded in two calls: one room, then the rest.
   */
  load(port: number, rooms: number): Promise<Load>;
  /** What has happened since the last call. */
  report(): Promise<ServerReport>;
}

export interface ServerReport {
  /** For each tick of each room, or each move at a table, the number of clients in the room. */
  readonly clientTicks: number;
  /** Ticks that were dropped, or that began a whole period late. */
  readonly skippedTicks: number;
  /** How long after it was due a tick began. Zero where there are no ticks. */
  readonly latenessP99Ms: number;
}

export interface Load {
  /** Called once, when measuring is over. The clients may leave. */
  finish(): Promise<LoadReport>;
}

/** Totals for all of a load's clients, from the time that they had all joined or earlier. */
export interface LoadReport {
  readonly updates: number;
  /** The TCP or UDP payload received in the same time. */
  readonly bytesDown: number;
  /** How many updates were decoded and checked. A run in which none was does not count. */
  readonly checked: number;
  /** Failed checks of the state, and lost connections. */
  readonly wrong: number;
}

export interface Churn {
  /** The root of the server's process tree. */
  readonly pid: number;
  /** Answers with `JoinCounts`. */
  readonly load: Child;
}

/** Totals since the load began. A join counts once its client has had the right state and left. */
export interface JoinCounts {
  readonly joins: number;
  readonly wrong: number;
}

export type RelayTo = (serverPort: number) => Promise<number>;

/** The timed messages, from the sending application to the receiving one. */
export interface Delivery {
  readonly messages: number;
  readonly outOfOrder: number;
  readonly p50Ms: number;
  readonly p99Ms: number;
}

export interface Decoding {
  /** How many updates were recorded. */
  readonly updates: number;
  readonly microsecondsPerUpdate: number;
  /** Failed checks of the decoded state. */
  readonly wrong: number;
}
