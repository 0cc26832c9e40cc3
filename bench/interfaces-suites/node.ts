/** A running `roomtick serve`, as its users call it. */
import { once } from "node:events";
import { mkdir, readFile, writeFile } from "node:fs/promises";
import { Agent, type IncomingHttpHeaders, request } from "node:http";
import { connect } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Child } from "../harness/child.ts";
import type { Run } from "../harness/system.ts";
import { memoryBytes, startCpuClock } from "../harness/usage.ts";
import { type Cost, timeCalls } from "./suite.ts";

type Headers = Record<string, string>;

interface Answer {
  readonly headers: IncomingHttpHeaders;
  readonly pieces: Buffer[];
}

export const dataOf = (run: Run): string => join(run.scratch, "data");

/** A game that is only a schema, with an empty `web` folder. Gives its folder. */
export async function writeGame(run: Run, schema: string): Promise<string> {
  const folder = join(run.scratch, "bench");
  await mkdir(join(folder, "web"), { recursive: true });
  await writeFile(join(folder, "web/index.html"), "");
  await writeFile(join(folder, "bench.schema"), `game bench\n${schema}`);
  return folder;
}

export class Node {
  readonly url: string;
  /** From running the command to the first answer of /healthz. */
  start: Cost = {};
  readonly #run: Run;
  readonly #child: Child;
  readonly #agent = new Agent({ keepAlive: true });
  #token = "";

  private constructor(run: Run, port: number, games: readonly string[]) {
    const args = ["serve", ...games, "--port", port, "--data", dataOf(run)];
    this.url = `http://127.0.0.1:${port}`;
    this.#run = run;
    this.#child = run.start("server", join(run.binaries, "roomtick"), args);
  }

  static async serve(run: Run, ...games: string[]): Promise<Node> {
    const port = await run.freePort();
    const began = performance.now();
    const node = new Node(run, port, games);
    const cpuSeconds = startCpuClock(node.pid);
    await node.#child.ready();
    await node.call("/healthz");
    const wallMs = performance.now() - began;
    node.start = { cpuMs: cpuSeconds() * 1000, wallMs, ...node.memory() };
    node.#token = (await readFile(join(dataOf(run), "admin.token"), "utf8")).split("\n")[1] ?? "";
    return node;
  }

  get pid(): number {
    return this.#child.pid;
  }

  memory(): Cost {
    return { bytes: memoryBytes(this.pid) };
  }

  /** A POST if it has a body. Rejects unless it succeeds. */
  call(path: string, body?: string, added: Headers = {}): Promise<Answer> {
    const headers = { authorization: `Bearer ${this.#token}`, ...added };
    const options = { agent: this.#agent, headers, method: body ? "POST" : "GET" };
    return new Promise((resolve, reject) => {
      const asking = request(this.url + path, options, (response) => {
        const pieces: Buffer[] = [];
        response.on("data", (piece: Buffer) => pieces.push(piece));
        response.on("end", () => {
          if ((response.statusCode ?? 500) < 400) resolve({ headers: response.headers, pieces });
          else reject(new Error(`${path} gave ${response.statusCode}: ${pieces.join("")}`));
        });
      });
      asking.on("error", reject).end(body);
    });
  }

  async json<Value>(path: string, body?: string): Promise<Value> {
    return JSON.parse(Buffer.concat((await this.call(path, body)).pieces).toString()) as Value;
  }

  /** Each asks once and then stays open, as a browser's does. */
  async openConnections(count: number): Promise<void> {
    for (let opened = 0; opened < count; opened++) {
      const socket = connect(Number(new URL(this.url).port), "127.0.0.1").unref();
      socket.write("GET /healthz HTTP/1.1\r\nhost: localhost\r\n\r\n");
      await once(socket, "data");
    }
  }

  async rows<Row>(verb: string, options: object = {}): Promise<Row[]> {
    return (await this.json<{ rows: Row[] }>(`/admin/api/${verb}`, JSON.stringify(options))).rows;
  }

  timeGet(path: string, headers?: Headers): Promise<Cost> {
    return timeCalls(this.pid, () => this.call(path, undefined, headers));
  }

  /** As a browser asks for what it already holds. */
  async timeGetAgain(path: string): Promise<Cost> {
    return this.timeGet(path, { "if-none-match": (await this.call(path)).headers.etag ?? "" });
  }

  timeVerb(verb: string, options: object = {}): Promise<Cost> {
    return timeCalls(this.pid, () => this.call(`/admin/api/${verb}`, JSON.stringify(options)));
  }

  /** Resolves once they have all joined. Gives them, and the id of one of their rooms. */
  async addBots(game: string, count: number): Promise<{ bots: Child; room: string }> {
    const args = ["bots", this.url, "--game", game, "--clients", count, "--seconds", 600];
    const bots = this.#run.start("load", join(this.#run.binaries, "roomtick"), args);
    for (
      let tries = 0;
      (await this.rows<{ players: number }>("games"))[0]?.players !== count;
      tries++
    ) {
      if (tries === 600) throw new Error("the bots did not all join in a minute");
      await sleep(100);
    }
    return { bots, room: String((await this.rows<{ id: number }>("rooms", { count: 1 }))[0]?.id) };
  }

  async stop(): Promise<Cost> {
    this.#agent.destroy();
    const began = performance.now();
    await this.#child.stop();
    return { wallMs: performance.now() - began };
  }
}
