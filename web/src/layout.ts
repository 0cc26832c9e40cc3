// Where a schema's values lie in the core's memory, as the core's own parser laid them out.
import type { Core } from "./core.js";
import { RoomtickError } from "./types.js";

/** `rt_kind` */
export const enum Kind {
  Bool,
  Int,
  Enum,
  Quantised,
  Angle,
  Float,
  Ref,
  Text,
  Bytes,
  List,
  Map,
  Struct,
}

export type Fields = Record<string, unknown>;

export interface Field {
  name: string;
  type: Type;
  offset: number;
  /** To a client that owns the record. */
  fixed: number;
}

export interface Type {
  address: number;
  kind: Kind;
  name: string;
  size: number;
  low: number;
  high: number;
  capacity: number;
  /** Of a list; of a map, a struct of key and value. */
  item?: Type;
  fields: Field[];
  names: string[];
  /** An object with every field, to copy. */
  blank: Fields;
}

export interface Message {
  index: number;
  record: Type;
  reply?: Type;
  fromClient: boolean;
  toClient: number;
}

export interface Layout {
  state: Type;
  input: Type;
  options: Type;
  entities: Type[];
  messages: Message[];
}

const times = <T>(count: number, make: (index: number) => T): T[] =>
  Array.from({ length: count }, (_, index) => make(index));

/** Parsed JSON keeps its fields inside the object; adding many one by one makes a hash table. */
export function blankOf(fields: { name: string; type?: Type }[]): Fields {
  const sample = (kind = Kind.Int): string =>
    kind === Kind.Int || kind === Kind.Ref
      ? "0"
      : kind >= Kind.Quantised && kind <= Kind.Float
        ? "0.5"
        : "null";
  const members = fields.map(({ name, type }) => `"${name}":${sample(type?.kind)}`);
  return JSON.parse(`{${members.join()}}`) as Fields;
}

export function readLayout(core: Core): Layout {
  const { bridge, heap } = core;
  const known = new Map<number, Type>();

  function fieldOf(record: number, index: number): Field {
    const names = ["name", "type", "offset", "fixed"] as const;
    const { name, type, offset, fixed } = core.numbers(bridge.describeField(record, index), names);
    return { name: heap.text(name), type: typeAt(type), offset: offset | 0, fixed };
  }

  function typeAt(address: number): Type {
    let type = known.get(address);
    if (type) return type;
    const facts = core.numbers(bridge.describeType(address), [
      ...(["kind", "name", "size", "low", "high", "capacity", "item"] as const),
      ...(["fieldCount", "nameCount", "names"] as const),
    ]);
    const fields = times(facts.fieldCount, (index) => fieldOf(address, index));
    type = {
      address,
      kind: facts.kind | 0,
      name: heap.text(facts.name),
      size: facts.size | 0,
      low: facts.low,
      high: facts.high,
      capacity: facts.capacity,
      item: facts.item ? typeAt(facts.item) : undefined,
      fields,
      names: times(facts.nameCount, (index) => heap.text(heap.int(facts.names + 4 * index))),
      blank: blankOf(fields),
    };
    known.set(address, type);
    return type;
  }

  function messageOf(index: number): Message {
    const names = ["record", "reply", "fromClient", "toClient"] as const;
    const facts = core.numbers(bridge.describeMessage(index), names);
    return {
      index,
      record: typeAt(facts.record),
      reply: facts.reply ? typeAt(facts.reply) : undefined,
      fromClient: facts.fromClient !== 0,
      toClient: facts.toClient,
    };
  }

  const names = ["state", "input", "options", "entities", "messages"] as const;
  const schema = core.numbers(bridge.describeSchema(), names);
  return {
    state: typeAt(schema.state),
    input: typeAt(schema.input),
    options: typeAt(schema.options),
    entities: times(schema.entities, (index) => typeAt(bridge.entityRecord(index))),
    messages: times(schema.messages, messageOf),
  };
}

/** Finds what the program named, or tells it the choices. */
export function named<T>(choices: Map<string, T>, what: string, name: string): T {
  const found = choices.get(name);
  if (found !== undefined) return found;
  const others = [...choices.keys()].join(", ") || "none";
  throw new RoomtickError("invalid", `there is no ${what} "${name}"; the choices are: ${others}`);
}
