// One instance of the C client core. web/wasm/bridge.c is the other side.
import { format } from "./format.js";
import type { Request } from "./request.js";
import { RoomtickError, type Reason } from "./types.js";
import { Heap, instantiate, type Imports } from "./wasm.js";

export interface Bridge {
  memory: WebAssembly.Memory;
  resize(at: number, size: number): number;
    /** The addresses of a request's texts, then its numbers. */
  create(...values: number[]): number;
opened(nowMs: number): void;
  received(nowMs: number, at: number, size: number, path?: number): void;
  failed(nowMs: number, detail: number): void;
  update(nowMs: number): number;
  deadline(): number;
  leave(): void;
  input(at: number): void;
  post(verb: number, subject: number, to: number, at: number): number;
  setConditions(rttMs: number, jitterMs: number, lossPercent: number): void;
  session(): number;
  stats(): number;
  updates(): number;
  reasonName(reason: number): number;
  bindSteps(type: number, steers: number, moves: number): void;
  launch(type: number): number;
  describeSchema(): number;
  entityRecord(type: number): number;
  describeMessage(type: number): number;
  describeType(type: number): number;
  describeField(record: number, index: number): number;
  describeSmooth(record: number, index: number): number;
  reset(type: number, at: number): void;
}

const sessionNames = [
  ...(["room", "seat", "tick", "ticket", "options", "reason", "detail"] as const),
  ...(["code", "player", "token"] as const),
];

/** Who knows it can claim the join's seat and its new guest. Node 18 has no global `crypto`. */
function drawNonce(): number {
  const [bits] = globalThis.crypto?.getRandomValues(new BigUint64Array(1)) ?? [];
  return bits ? Number(bits >> 11n) : Math.random() * 2 ** 53;
}

export class Core {
  readonly bridge: Bridge;
  readonly heap: Heap;
  #scratchAt = 0;
  #scratchSize = 0;

  private constructor(bridge: Bridge) {
    this.bridge = bridge;
    this.heap = new Heap(bridge.memory);
  }

  static async start(module: WebAssembly.Module, host: Imports): Promise<Core> {
    const imports: Imports = {
      ...host,
      format: (to, capacity, pattern, values) => format(core.heap, to, capacity, pattern, values),
      panic(message) {
        throw new RoomtickError("failed", core.heap.text(message));
      },
    };
    const core: Core = new Core((await instantiate(module, imports)) as Bridge);
    return core;
  }

  /** Makes the instance's one client. */
  create({ texts, numbers }: Request, predicts: boolean): void {
    const fault = this.bridge.create(...this.strings(...texts), ...numbers, +predicts, drawNonce());
    if (fault) throw new RoomtickError("invalid", this.heap.text(fault));
  }

  /** Why the client has closed. */
  ending(): [Reason, string] {
    const { reason, detail } = this.session();
    return [this.reason(reason), this.heap.text(detail)];
  }

  /** Names the numbers that a call of the bridge gave. */
  numbers<Name extends string>(at: number, names: readonly Name[]): Record<Name, number> {
    const { doubles } = this.heap.refresh();
    const named = {} as Record<Name, number>;
    names.forEach((name, i) => (named[name] = doubles[(at >> 3) + i]!));
    return named;
  }

  session(): Record<(typeof sessionNames)[number], number> {
    return this.numbers(this.bridge.session(), sessionNames);
  }

  reason(code: number): Reason {
    return this.heap.text(this.bridge.reasonName(code)) as Reason;
  }

  /** Space that lasts until the next call of this. */
  scratch(size: number): number {
    if (size > this.#scratchSize) {
      this.#scratchAt = this.bridge.resize(this.#scratchAt, size);
      this.#scratchSize = size;
    }
    this.heap.refresh();
    return this.#scratchAt;
  }

  /** Puts C strings in the scratch space, and gives their addresses. */
  strings<Texts extends string[]>(...texts: Texts): { [I in keyof Texts]: number } {
    let at = this.scratch(texts.reduce((size, text) => size + 3 * text.length + 1, 0));
    return texts.map((text) => {
      const start = at;
      at += this.heap.putText(at, 3 * text.length, text).written + 1;
      return start;
    }) as { [I in keyof Texts]: number };
  }
}
