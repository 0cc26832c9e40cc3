// "Values", "Tracks" and "Edits" of docs/protocol.md. A value is held as it travels: a number as its
// code, text and bytes as arrays of bytes, a struct as the array of its leaves.
import { bitsFor } from "./bits.mjs";
import { leavesOf } from "./schema.mjs";

function highestCode(type) {
  if (type.kind === "int") return type.high - type.low;
  if (type.kind === "enum") return type.names.length - 1;
  if (type.kind === "stepped") return Math.floor((type.high - type.low) / type.step + 0.25);
  return type.kind === "angle" ? 2 ** type.bits - 1 : 1;
}

const widthOf = (type) => (type.kind === "float" ? 32 : Math.max(bitsFor(highestCode(type)), 1));

export function readValue(reader, type, isExact = false) {
  if (type.fields) return leavesOf(type).map((leaf) => readValue(reader, leaf.type, isExact));
  if (type.item) {
    const length = reader.bits(bitsFor(type.max));
    if (type.kind === "text" || type.kind === "bytes") return [...reader.bytes(length)];
    return Array.from({ length }, () => readValue(reader, type.item, isExact));
  }
  if (isExact && type.kind !== "bool") return reader.bits(32);
  if (type.kind === "ref") return reader.flag() ? reader.bits(32) : 0;
  return reader.bits(widthOf(type));
}

export function writeValue(writer, type, value) {
  if (type.fields) {
    leavesOf(type).forEach((leaf, index) => writeValue(writer, leaf.type, value[index]));
  } else if (type.item) {
    writer.bits(bitsFor(type.max), value.length);
    for (const item of value) writeValue(writer, type.item, item);
  } else if (type.kind === "ref") {
    writer.bits(value ? 33 : 1, value && 2 * value + 1);
  } else {
    writer.bits(widthOf(type), value);
  }
  return writer;
}

/** Puts what each leaf means into `object`, nested as the schema has it. */
export function fill(object, leaves, values) {
  leaves.forEach(({ path, type }, index) => {
    const inner = path.slice(0, -1).reduce((outer, name) => (outer[name] ??= {}), object);
    inner[path.at(-1)] = meaning(type, values[index]);
  });
  return object;
}

export function meaning(type, value) {
  if (type.fields) return fill({}, leavesOf(type), value);
  if (type.kind === "text") return Buffer.from(value).toString();
  if (type.item) return value.map((item) => meaning(type.item, item));
  const code = value.p === undefined ? value : value.p / 32;
  if (type.kind === "stepped") return Math.min(Math.max(type.low + code * type.step, type.low), type.high);
  if (type.kind === "angle") return (code * 2 * Math.PI) / 2 ** type.bits;
  if (type.kind === "float") return new Float32Array(Uint32Array.of(code).buffer)[0];
  if (type.kind === "int") return type.low + code;
  if (type.kind === "enum") return type.names[code];
  return type.kind === "bool" ? code === 1 : code;
}

/** `note` is told each operation's name. */
export function readEdit(reader, type, old, note) {
  if (type.fields)
    return leavesOf(type).map((leaf, index) => (reader.flag() ? readEdit(reader, leaf.type, old[index], note) : old[index]));
  if (!hasOperations(type)) return readValue(reader, type);
  const rest = [...old];
  const items = [];
  for (let operation; (operation = reader.bits(2)); ) {
    note(["patch", "delete", "insert"][operation - 1]);
    items.push(...rest.splice(0, reader.golomb(3)));
    if (operation === 1) items.push(readEdit(reader, type.item, rest.shift(), note));
    else if (operation === 2) rest.splice(0, reader.golomb(0) + 1);
    else for (let count = reader.golomb(0) + 1; count > 0; count--) items.push(readValue(reader, type.item));
  }
  return [...items, ...rest];
}

export const hasOperations = (type) => Boolean(type.item) && type.kind !== "text";

const round = (p) => (p + 16) & ~31;
const modulo = (value, turn) => ((value % turn) + turn) % turn;

export class Track {
  constructor(reader, type) {
    this.width = widthOf(type);
    this.turn = type.kind === "angle" && 32 * 2 ** type.bits;
    const moves = reader.flag();
    this.p = moves ? reader.bits(this.width + 6) - 32 : 32 * reader.bits(this.width);
    this.v = moves ? reader.signed(7) : 0;
  }

  write(writer) {
    if (this.v === 0 && this.p % 32 === 0) writer.bits(1, 0).bits(this.width, this.p / 32);
    else writer.bits(1, 1).bits(this.width + 6, this.p + 32).signed(7, this.v);
  }

  place(p) {
    this.p = this.turn ? modulo(p | 0, this.turn) : p | 0;
  }

  advance(ticks) {
    this.place(this.p + Math.imul(this.v, ticks));
  }

  /** Gives the turn's name. */
  readTurn(reader) {
    const name = ["keep", "steer", "snap", "nudge", "rest", "jump"][reader.run(true, 5)];
    let { p, v } = this;
    let d = 0;
    if (name === "steer") d = reader.signed(Math.min(Math.max(bitsFor(Math.abs(v)), 7), 30));
    if (name === "snap") d = round(p) + 32 * reader.signed(2) - p;
    if (name === "nudge") d = reader.flag() ? 1 : -1;
    if (name === "rest") [p, v] = [round(p - v) + 32 * reader.signed(2), 0];
    if (name === "jump") [p, v] = [32 * reader.bits(this.width), 0];
    this.place(p + d);
    this.v = (v + d) | 0;
    if (this.turn && name !== "keep") this.v = modulo(this.v + this.turn / 2, this.turn) - this.turn / 2;
    return name;
  }
}
