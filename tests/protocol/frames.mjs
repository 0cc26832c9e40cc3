// "Frames" of docs/protocol.md.
import { bitsFor, hash, Writer } from "./bits.mjs";
import { leavesOf } from "./schema.mjs";
import { fill, hasOperations, readEdit, readValue, Track, writeValue } from "./values.mjs";

const isSmooth = (leaf) => leaf.words.includes("smooth");
const audienceOf = (leaf) => ["owner", "team", "server"].findIndex((word) => leaf.words.includes(word)) + 1;
const readWhole = (reader, leaf) => (isSmooth(leaf) ? new Track(reader, leaf.type) : readValue(reader, leaf.type));
const gapOrder = (range, count) => bitsFor(Math.floor(Math.floor(range / count) / 2));

export class Picture {
  tick = 0;
  hashesChecked = 0;
  layers = [];
  /** The name of each kind of thing that frames have held. */
  met = new Set();
  note = (name) => this.met.add(name);

  constructor({ entities, state }) {
    this.placeBits = bitsFor(Math.max(0, entities.reduce((sum, { max }) => sum + max, 0) - 1));
    let firstPlace = 0;
    for (const { name, max, record } of [...entities, { name: "", max: 1, record: state }]) {
      for (const audience of [0, 1, 2]) {
        const seen = leavesOf(record).filter((leaf) => audienceOf(leaf) === audience);
        const leaves = [...seen.filter(isSmooth), ...seen.filter((leaf) => !isSmooth(leaf))];
        if (audience === 0 || leaves.length > 0)
          this.layers.push({ name, max, audience, leaves, firstPlace: name ? firstPlace : 0, list: [] });
      }
      firstPlace += max;
    }
  }

  read(reader) {
    const isUnusual = reader.flag();
    const isFirst = isUnusual && reader.flag();
    const ticks = isUnusual && !isFirst ? reader.golomb(0) + 1 : 1;
    this.tick = isFirst ? reader.bits(32) : this.tick + ticks;
    this.isHashed = isUnusual && reader.flag();
    for (const layer of this.layers) {
      if (isFirst) layer.list = [];
      for (const { values } of layer.list) for (const value of values) if (value instanceof Track) value.advance(ticks);
      if (reader.flag()) {
        this.readChanges(reader, layer);
        this.readArrivals(reader, layer);
      }
    }
    if (this.isHashed && reader.bits(32) !== this.hash()) throw new Error(`the hash of tick ${this.tick} differs`);
    this.hashesChecked += this.isHashed;
    if (ticks > 1) this.note("several ticks");
  }

  readChanges(reader, layer) {
    const old = layer.list;
    const count = reader.golomb(1);
    for (let change = 0, index = -1; change < count; change++) {
      index += 1 + reader.golomb(gapOrder(old.length, count));
      const kind = ["delta", "leave", "catch-up"][reader.run(true, 2)];
      this.note(kind);
      if (kind === "delta") this.readDelta(reader, layer.leaves, old[index].values);
      if (kind === "catch-up") this.readCatchUp(reader, layer.leaves, old[index].values);
      if (kind === "leave") old[index] = null;
    }
    layer.list = old.filter(Boolean);
  }

  readDelta(reader, leaves, values) {
    let index = 0;
    for (; values[index] instanceof Track; index++) this.note(values[index].readTurn(reader));
    for (; reader.flag(); index++) {
      index += reader.bits(bitsFor(leaves.length - index - 1));
      values[index] = readEdit(reader, leaves[index].type, values[index], this.note);
    }
  }

  readCatchUp(reader, leaves, values) {
    leaves.forEach((leaf, index) => {
      if (!reader.flag()) return;
      let edits = hasOperations(leaf.type) ? reader.golomb(0) : 0;
      if (edits === 0) values[index] = readWhole(reader, leaf);
      for (; edits > 0; edits--) values[index] = readEdit(reader, leaf.type, values[index], this.note);
    });
  }

  readArrivals(reader, layer) {
    const count = reader.golomb(0);
    for (let arrival = 0, slot = -1; arrival < count; arrival++) {
      slot += 1 + reader.golomb(gapOrder(layer.max, count));
      const id = (reader.golomb(1) + 1) * 2 ** this.placeBits + layer.firstPlace + slot;
      layer.list.push({ slot, id, values: layer.leaves.map((leaf) => readWhole(reader, leaf)) });
    }
    layer.list.sort((one, other) => one.slot - other.slot);
  }

  hash() {
    let sum = 0n;
    for (const { audience, leaves, list } of this.layers)
      for (const { id, values } of list) {
        const writer = new Writer();
        values.forEach((value, index) =>
          value instanceof Track ? value.write(writer) : writeValue(writer, leaves[index].type, value),
        );
        sum += hash(BigInt(id + audience * 2 ** 32), writer.done());
      }
    return Number(BigInt.asUintN(32, sum));
  }

  /** The entities of a type, or with "" the state, without the leaves that this client is not sent. */
  all(name) {
    const found = new Map();
    for (const layer of this.layers.filter((one) => one.name === name))
      for (const { id, values } of layer.list) {
        if (layer.audience === 0) found.set(id, name ? { id } : {});
        if (found.has(id)) fill(found.get(id), layer.leaves, values);
      }
    return [...found.values()];
  }
}
