// Between JavaScript's values and their C layout, which src/schema/schema.h describes.
import type { Core } from "./core.js";
import { Kind, type Field, type Fields, type Type } from "./layout.js";
import { RoomtickError } from "./types.js";
import { encoder, type Heap } from "./wasm.js";

const itemsOffset = 4;
const largestFloat = 3.4028234663852886e38;

export function readFields(heap: Heap, fields: Field[], at: number, into: Fields): Fields {
  for (const { name, type, offset } of fields)
    into[name] = read(heap, type, at + offset, into[name]);
  return into;
}

/** Structs, lists and maps are read into `old`, if there is one. */
export function read(heap: Heap, type: Type, at: number, old?: unknown): unknown {
  switch (type.kind) {
    case Kind.Bool:
      return heap.bytes[at] !== 0;
    case Kind.Int:
      return heap.int(at);
    case Kind.Ref:
      return heap.int(at) >>> 0;
    case Kind.Enum:
      return type.names[heap.int(at)];
    case Kind.Text:
      return heap.text(at);
    case Kind.Bytes:
      return heap.bytes.slice(at + itemsOffset, at + itemsOffset + heap.int(at));
    case Kind.List: {
      const item = type.item!;
      const list = (old ?? []) as unknown[];
      const count = heap.int(at);
      if (list.length > count) list.length = count;
      // A map of tiles is read again whenever one changes, so it has a loop of its own.
      if (item.kind === Kind.Int)
        for (let i = 0, { ints } = heap; i < count; i++) list[i] = ints[(at >> 2) + 1 + i];
      else
        for (let i = 0; i < count; i++)
          list[i] = read(heap, item, at + itemsOffset + i * item.size, list[i]);
      return list;
    }
    case Kind.Map: {
      const { size, fields } = type.item!;
      const [key, value] = fields as [Field, Field];
      const map = (old ?? new Map()) as Map<unknown, unknown>;
      const before = new Map(value.type.kind > Kind.Bytes ? map : []);
      map.clear();
      for (let i = 0, entry = at + itemsOffset; i < heap.int(at); i++, entry += size) {
        const name = read(heap, key.type, entry);
        map.set(name, read(heap, value.type, entry + value.offset, before.get(name)));
      }
      return map;
    }
    case Kind.Struct:
      return readFields(heap, type.fields, at, (old ?? { ...type.blank }) as Fields);
    default:
      return heap.floats[at >> 2];
  }
}

function show(value: unknown): string {
  if (typeof value === "string") return JSON.stringify(value.slice(0, 40));
  if (typeof value === "bigint") return `${value}n`;
  if (Object(value) !== value) return String(value);
  return Array.isArray(value) ? "an array" : "an object";
}

/** The path is put together on the way out, so that right values cost nothing. */
class Fault extends Error {
  path = "";
}

function refuse(wanted: string, given: string): never {
  throw new Fault(`takes ${wanted}, not ${given}`);
}

function under(step: string, error: unknown): unknown {
  if (error instanceof Fault) error.path = step + error.path;
  return error;
}

function numberFor(type: Type, value: unknown, clamps: boolean): number {
  const whole = type.kind === Kind.Int || type.kind === Kind.Ref;
  const ranged = type.kind === Kind.Int || type.kind === Kind.Quantised;
  const low = ranged ? type.low : whole ? 0 : -largestFloat;
  const high = ranged ? type.high : whole ? 2 ** 32 - 1 : largestFloat;
  if (typeof value === "number" && !Number.isNaN(value)) {
    // An end of the range that was read from the core has been through a float.
    const fits = whole
      ? Number.isInteger(value) && value >= low && value <= high
      : Math.fround(value) >= Math.fround(low) && Math.fround(value) <= Math.fround(high);
    if (fits || (clamps && type.kind !== Kind.Ref))
      return Math.min(Math.max(whole ? Math.round(value) : value, low), high);
  }
  if (!ranged) refuse(whole ? "an entity's id or 0" : "a finite number", show(value));
  refuse(`a ${whole ? "whole " : ""}number from ${low} to ${high}`, show(value));
}

function writeText(heap: Heap, type: Type, at: number, value: unknown): void {
  if (typeof value !== "string") refuse("a string", show(value));
  if (/\p{Surrogate}/u.test(value)) refuse("whole characters", "a lone surrogate");
  if (value.includes("\0")) refuse("text", "a zero character");
  if (heap.putText(at, type.capacity, value).read < value.length)
    refuse(`at most ${type.capacity} bytes of UTF-8`, `${encoder.encode(value).length}`);
}

function writeCount(heap: Heap, type: Type, at: number, count: number, unit: string): void {
  if (count > type.capacity) refuse(`at most ${type.capacity} ${unit}`, `${count}`);
  heap.ints[at >> 2] = count;
}

/** The order of `rt_entry_compare`. */
function compareKeys(heap: Heap, key: Type, a: number, b: number): number {
  if (key.kind !== Kind.Text) return heap.int(a) - heap.int(b);
  let same = 0;
  while (heap.bytes[a + same] && heap.bytes[a + same] === heap.bytes[b + same]) same++;
  return heap.bytes[a + same]! - heap.bytes[b + same]!;
}

function sortEntries(heap: Heap, entry: Type, first: number, count: number): void {
  const { size } = entry;
  const unsorted = heap.bytes.slice(first, first + count * size);
  Array.from({ length: count }, (_, i) => i * size)
    .sort((a, b) => compareKeys(heap, entry.fields[0]!.type, first + a, first + b))
    .forEach((from, i) => heap.bytes.set(unsorted.subarray(from, from + size), first + i * size));
}

function writeItems(
  core: Core,
  item: Type,
  first: number,
  items: unknown[],
  clamps: boolean,
): void {
  for (let i = 0; i < items.length; i++)
    try {
      if (item.kind === Kind.Struct) core.bridge.reset(item.address, first + i * item.size);
      put(core, item, first + i * item.size, items[i], clamps);
    } catch (error) {
      throw under(`[${i}]`, error);
    }
}

function writeStruct(core: Core, type: Type, at: number, value: unknown, clamps: boolean): void {
  if (typeof value !== "object" || !value || Symbol.iterator in value)
    refuse("an object of fields", show(value));
  for (const name of Object.keys(value)) {
    const field = type.fields.find((each) => each.name === name);
    if (!field) {
      const others = type.fields.map((each) => each.name).join(", ") || "none";
      throw new Fault(`has no field ${show(name)}; it has ${others}`);
    }
    try {
      put(core, field.type, at + field.offset, (value as Fields)[name], clamps);
    } catch (error) {
      throw under(`.${name}`, error);
    }
  }
}

function put(core: Core, type: Type, at: number, value: unknown, clamps: boolean): void {
  const { heap } = core;
  switch (type.kind) {
    case Kind.Bool:
      if (typeof value !== "boolean") refuse("true or false", show(value));
      heap.bytes[at] = Number(value);
      return;
    case Kind.Int:
    case Kind.Ref:
      heap.ints[at >> 2] = numberFor(type, value, clamps);
      return;
    case Kind.Enum:
      heap.ints[at >> 2] = type.names.indexOf(value as string);
      if (heap.int(at) < 0) refuse(`one of ${type.names.join(", ")}`, show(value));
      return;
    case Kind.Text:
      return writeText(heap, type, at, value);
    case Kind.Bytes:
      if (!(value instanceof Uint8Array)) refuse("a Uint8Array", show(value));
      writeCount(heap, type, at, value.length, "bytes");
      return heap.bytes.set(value, at + itemsOffset);
    case Kind.List:
      if (!Array.isArray(value)) refuse("an array", show(value));
      writeCount(heap, type, at, value.length, "items");
      return writeItems(core, type.item!, at + itemsOffset, value, clamps);
    case Kind.Map: {
      if (!(value instanceof Map)) refuse("a Map", show(value));
      writeCount(heap, type, at, value.size, "entries");
      const entries = [...(value as Map<unknown, unknown>)].map(([key, value]) => ({ key, value }));
      writeItems(core, type.item!, at + itemsOffset, entries, clamps);
      return sortEntries(heap, type.item!, at + itemsOffset, entries.length);
    }
    case Kind.Struct:
      return writeStruct(core, type, at, value, clamps);
    default:
      heap.floats[at >> 2] = numberFor(type, value, clamps);
  }
}

function explain(record: Type, error: unknown): RoomtickError {
  if (!(error instanceof Fault)) throw error;
  return new RoomtickError("invalid", `${record.name}${error.path} ${error.message}`);
}

/** Writes the fields of `value` over the record at `at`, or throws and names the wrong one. */
export function write(core: Core, record: Type, at: number, value: unknown, clamps: boolean): void {
  try {
    put(core, record, at, value, clamps);
  } catch (error) {
    throw explain(record, error);
  }
}

/**
 * Writes an owned object over its record. Numbers are clamped, in the object too. A field with a
 * wrong value gets its last one back, and is reported.
 */
export function gather(
  core: Core,
  record: Type,
  at: number,
  value: Fields,
  report: (error: RoomtickError) => void,
): void {
  const draft = core.scratch(record.size);
  const { heap } = core;
  for (const { name, type, offset, fixed } of record.fields) {
    if (fixed) continue;
    try {
      if (type.kind === Kind.Struct) core.bridge.reset(type.address, draft);
      put(core, type, draft, value[name], true);
      heap.bytes.copyWithin(at + offset, draft, draft + type.size);
      if (type.kind > Kind.Ref) continue;
    } catch (error) {
      report(explain(record, under(`.${name}`, error)));
    }
    value[name] = read(heap, type, at + offset);
  }
}

/** A number has no exponent. */
export const scalarText = (value: unknown): string =>
  typeof value === "number"
    ? value.toLocaleString("en-US", { useGrouping: false, maximumSignificantDigits: 10 })
    : String(value);

/** Options as the server reads them: `size=32,centre.x=1.5,title="a ""b"""`. */
export function optionsText(options: object, prefix = ""): string {
  const parts = Object.entries(options).map(([name, value]: [string, unknown]) => {
    if (typeof value === "object" && value) return optionsText(value, `${prefix}${name}.`);
    if (typeof value === "string") return `${prefix}${name}="${value.replaceAll('"', '""')}"`;
    return `${prefix}${name}=${scalarText(value)}`;
  });
  return parts.filter(Boolean).join();
}
