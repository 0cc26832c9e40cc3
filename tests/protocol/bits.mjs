// "Notation" of docs/protocol.md. This folder's client follows that page, and uses nothing of the SDK.
export const bitsFor = (highest) => (highest < 2 ** 32 ? 32 - Math.clz32(highest) : highest.toString(2).length);

export class Reader {
  at = 0;

  constructor(bytes) {
    this.data = bytes;
  }

  flag() {
    if (this.at >= this.data.length * 8) throw new RangeError("a unit ends too soon");
    return ((this.data[this.at >> 3] >> (this.at++ & 7)) & 1) === 1;
  }

  bits(count) {
    let value = 0;
    for (let worth = 1; count > 0; count--, worth *= 2) if (this.flag()) value += worth;
    return value;
  }

  varint() {
    for (let value = 0, scale = 1; ; scale *= 128) {
      value += this.bits(7) * scale;
      if (!this.flag()) return value;
    }
  }

  bytes(count) {
    return Buffer.alloc(count).map(() => this.bits(8));
  }

  blob() {
    return this.bytes(this.varint());
  }

  text() {
    return this.blob().toString();
  }

  /** Counts bits until one differs from `bit`, or there are `most`. */
  run(bit, most = Infinity) {
    let count = 0;
    while (count < most && this.flag() === bit) count++;
    return count;
  }

  golomb(k) {
    const low = this.run(false) + k;
    return 2 ** low + this.bits(low) - 2 ** k;
  }

  signed(k) {
    const count = this.golomb(k);
    return count % 2 ? -(count + 1) / 2 : count / 2;
  }

  end() {
    if (this.bits(-this.at & 7) || this.at < this.data.length * 8) throw new Error("a unit goes on after its end");
  }
}

export class Writer {
  at = 0;
  data = [];

  bits(count, value) {
    for (let bit = 0; bit < count; bit++, this.at++)
      this.data[this.at >> 3] |= (Math.floor(value / 2 ** bit) % 2) << (this.at & 7);
    return this;
  }

  varint(value) {
    const rest = Math.floor(value / 128);
    this.bits(7, value).bits(1, Number(rest > 0));
    return rest > 0 ? this.varint(rest) : this;
  }

  bytes(bytes) {
    for (const byte of bytes) this.bits(8, byte);
    return this;
  }

  blob(textOrBytes) {
    const bytes = Buffer.from(textOrBytes);
    return this.varint(bytes.length).bytes(bytes);
  }

  golomb(k, value) {
    const low = bitsFor(value + 2 ** k) - 1;
    return this.bits(low - k, 0).bits(1, 1).bits(low, value + 2 ** k);
  }

  signed(k, value) {
    return this.golomb(k, value < 0 ? -2 * value - 1 : 2 * value);
  }

  done() {
    return Buffer.from(this.data);
  }
}

const wrap = (value) => BigInt.asUintN(64, value);

function mix(sum) {
  let value = wrap(sum);
  value = wrap((value ^ (value >> 30n)) * 0xbf58476d1ce4e5b9n);
  value = wrap((value ^ (value >> 27n)) * 0x94d049bb133111ebn);
  return value ^ (value >> 31n);
}

export function hash(seed, bytes) {
  const padded = Buffer.concat([bytes, Buffer.alloc(-bytes.length & 7)]);
  let result = mix(seed + BigInt(bytes.length));
  for (let at = 0; at < padded.length; at += 8) result = mix(result + padded.readBigUInt64LE(at));
  return result;
}
