// A game's steps, from rules.wasm, run for the core. They have a memory of their own: values are
// copied in and out, so a mistake in them cannot reach the core.
import type { Core } from "./core.js";
import type { Layout } from "./layout.js";
import { RoomtickError, type Game } from "./types.js";
import { Heap, instantiate } from "./wasm.js";

/** web/wasm/steps.c */
interface Exports {
  memory: WebAssembly.Memory;
  schema(): number;
  kinds(type: number): number;
  step(
    type: number,
    entity: number,
    input: number,
    dt: number,
    tick: number,
    options: number,
  ): void;
}

interface Loan {
  ours: number;
  theirs: number;
  size: number;
}

const pageBytes = 65536;

export class Steps {
  #rules!: Exports;
  #heap!: Heap;
  #core!: Core;
  #layout!: Layout;
  #options = 0;
  /** The entity that is stepped, and those it launches. */
  readonly #loans: Loan[] = [];
  /** Pages that were added to the rules' memory for copies, and how much of them is in use. */
  #space = { start: 0, used: 0, size: 0 };

  static async start(module: WebAssembly.Module, game: Game): Promise<Steps> {
    const steps = new Steps();
    const launch = (_: number, type: number): number =>
      steps.#lend(type, steps.#core.bridge.launch(type));
    const rules = (await instantiate(module, { launch })) as Partial<Exports>;
    if (!rules.memory || !rules.schema || !rules.kinds || !rules.step)
      throw new RoomtickError("invalid", "`rules` is not a game's rules.wasm");
    steps.#rules = rules as Exports;
    steps.#heap = new Heap(rules.memory);
    if (steps.#heap.text(rules.schema()) !== game.schema)
      throw new RoomtickError(
        "incompatible",
        `the rules were built from another schema than this "${game.name}"; build both again`,
      );
    return steps;
  }

  bind(core: Core, layout: Layout): void {
    this.#core = core;
    this.#layout = layout;
    for (let type = 0; type < layout.entities.length; type++) {
      const kinds = this.#rules.kinds(type);
      core.bridge.bindSteps(type, kinds & 1, kinds >> 1);
    }
  }

  #copyIn(ours: number, size: number): number {
    if (this.#space.used + size > this.#space.size) {
      const pages = Math.ceil((2 * (this.#space.size + size)) / pageBytes);
      const start = this.#rules.memory.grow(pages) * pageBytes;
      this.#space = { start, used: 0, size: pages * pageBytes };
    }
    const theirs = this.#space.start + this.#space.used;
    this.#space.used += (size + 7) & ~7;
    const { bytes } = this.#core.heap.refresh();
    this.#heap.refresh().bytes.set(bytes.subarray(ours, ours + size), theirs);
    return theirs;
  }

  #lend(type: number, ours: number): number {
    if (!ours) return 0;
    const { size } = this.#layout.entities[type]!;
    const theirs = this.#copyIn(ours, size);
    this.#loans.push({ ours, theirs, size });
    return theirs;
  }

  /** Steers with an input, and moves without one. */
  run(type: number, entity: number, input: number, dt: number, tick: number): void {
    this.#space.used = this.#loans.length = 0;
    this.#options ||= this.#core.session().options;
    this.#rules.step(
      type,
      this.#lend(type, entity),
      input && this.#copyIn(input, this.#layout.input.size),
      dt,
      tick,
      this.#copyIn(this.#options, this.#layout.options.size),
    );
    const { bytes } = this.#heap.refresh();
    for (const { ours, theirs, size } of this.#loans)
      this.#core.heap.refresh().bytes.set(bytes.subarray(theirs, theirs + size), ours);
  }
}
