// The room's state and entities as plain objects, kept equal to the core's view.
import type { Core } from "./core.js";
import { Signal, type News } from "./events.js";
import { blankOf, type Fields, type Type } from "./layout.js";
import type { SmoothReader } from "./types.js";
import { read, readFields } from "./values.js";
import type { Heap } from "./wasm.js";

/** Reads the fields whose bits are set, and gives their names. */
function readChanged(
  heap: Heap,
  record: Type,
  at: number,
  into: Fields,
  low: number,
  high: number,
) {
  const names: string[] = [];
  for (let base = 0, bits = low; base < 64; base += 32, bits = high)
    for (; bits !== 0; bits &= bits - 1) {
      const field = record.fields[base + 31 - Math.clz32(bits & -bits)];
      if (!field) break;
      into[field.name] = read(heap, field.type, at + field.offset, into[field.name]);
      names.push(field.name);
    }
  return names;
}

/** The generated reader, unless there is none or the server blends more than it knows of. */
function smoothReader(
  core: Core,
  record: Type,
  generated?: SmoothReader<Fields>,
): SmoothReader<Fields> | undefined {
  const leaves: { outer: string[]; name: string; index: number }[] = [];
  for (;;) {
    const found = core.bridge.describeSmooth(record.address, leaves.length);
    const { path, offset, declared } = core.numbers(found, ["path", "offset", "declared"]);
    if (!path) break;
    const outer = core.heap.text(path).split(".");
    leaves.push({ name: outer.pop()!, outer, index: offset >> 2 });
    if (!declared) generated = undefined;
  }
  if (generated || leaves.length === 0) return generated;
  return (value, floats, at) => {
    for (const { outer, name, index } of leaves) {
      let holder = value;
      for (const step of outer) holder = holder[step] as Fields;
      holder[name] = floats[at + index];
    }
  };
}

export class SharedState {
  readonly changed = new Signal<[Fields, string[]]>();
  readonly value: Fields;
  #at = 0;
  #smooth?: SmoothReader<Fields>;
  readonly #core: Core;
  readonly #record: Type;
  readonly #news: News;

  constructor(core: Core, record: Type, news: News) {
    this.#core = core;
    this.#record = record;
    this.#news = news;
    this.value = { ...record.blank };
  }

  change(at: number, low: number, high: number): void {
    this.#at = at;
    const names = readChanged(this.#core.heap.refresh(), this.#record, at, this.value, low, high);
    this.#news.add(() => this.changed.emit([this.value, names]));
  }

  /** Once the core has a view of the server's schema, and again when that has changed. */
  learnSmooth(): void {
    this.#smooth = smoothReader(this.#core, this.#record);
  }

  blend(floats: Float32Array): void {
    this.#smooth?.(this.value, floats, this.#at >> 2);
  }
}

/** The entities of one type. */
export class Table {
  readonly spawned = new Signal<[Fields]>();
  readonly despawned = new Signal<[Fields]>();
  readonly changed = new Signal<[Fields, string[]]>();
  readonly all: Fields[] = [];
  /** Of each in `all`: its id and its place in the core's floats. */
  readonly #ids: number[] = [];
  readonly #places: number[] = [];
  readonly #indexOf = new Map<number, number>();
  readonly #blank: Fields;
  #smooth?: SmoothReader<Fields>;
  readonly #generated?: SmoothReader<Fields>;
  readonly #core: Core;
  readonly #record: Type;
  readonly #news: News;

  constructor(core: Core, record: Type, news: News, generated?: SmoothReader<Fields>) {
    this.#core = core;
    this.#record = record;
    this.#news = news;
    this.#generated = generated;
    const { fields } = record;
    this.#blank = blankOf([{ name: "id" }, ...fields.slice(-2), ...fields.slice(0, -2)]);
  }

  get(id: number): Fields | undefined {
    const index = this.#indexOf.get(id | 0);
    return index === undefined ? undefined : this.all[index];
  }

  #place(index: number, entity: Fields, at: number): void {
    const heap = this.#core.heap.refresh();
    const id = heap.int(at);
    entity.id = id >>> 0;
    this.all[index] = readFields(heap, this.#record.fields, at, entity);
    this.#ids[index] = id;
    this.#places[index] = at >> 2;
    this.#indexOf.set(id, index);
  }

  learnSmooth(): void {
    this.#smooth = smoothReader(this.#core, this.#record, this.#generated);
  }

  spawn(at: number): void {
    const entity = { ...this.#blank };
    this.#place(this.all.length, entity, at);
    this.#news.addForPresent(this.spawned, entity);
  }

  /** A predicted launch gets the server's id and fields, and stays the same object. */
  confirm(at: number, launchedAs: number): void {
    const index = this.#indexOf.get(launchedAs)!;
    const entity = this.all[index]!;
    this.#indexOf.delete(launchedAs);
    this.#place(index, entity, at);
    this.#news.addForPresent(this.changed, entity, Object.keys(this.#blank));
  }

  change(at: number, low: number, high: number): void {
    const heap = this.#core.heap.refresh();
    const entity = this.get(heap.int(at))!;
    const names = readChanged(heap, this.#record, at, entity, low, high);
    // Prediction starts with a new owner, and sets its fields without saying which.
    if (names.includes("owner")) readFields(heap, this.#record.fields, at, entity);
    if (this.changed.listeners.length > 0) this.#news.addForPresent(this.changed, entity, names);
  }

  despawn(at: number): void {
    const id = this.#core.heap.refresh().int(at);
    const index = this.#indexOf.get(id)!;
    this.#news.addForPresent(this.despawned, this.all[index]!);
    this.#indexOf.set(this.#ids.at(-1)!, index);
    this.#indexOf.delete(id);
    for (const list of [this.all, this.#ids, this.#places] as unknown[][]) {
      list[index] = list.at(-1);
      list.pop();
    }
  }

  blend(floats: Float32Array): void {
    const smooth = this.#smooth;
    const all = this.all;
    const places = this.#places;
    if (smooth) for (let i = 0; i < places.length; i++) smooth(all[i]!, floats, places[i]!);
  }
}
