// The one hash and the one signature, and where secrets come from.
import { ed25519 } from "@noble/curves/ed25519";
import { blake2b } from "@noble/hashes/blake2";
import { RoomtickError } from "roomtick";

export type Bytes = ArrayLike<number>;

export function join(...parts: Bytes[]): Uint8Array {
  const whole = new Uint8Array(parts.reduce((size, part) => size + part.length, 0));
  parts.reduce((at, part) => (whole.set(part, at), at + part.length), 0);
  return whole;
}

export const hash = (...parts: Bytes[]): Uint8Array => blake2b(join(...parts), { dkLen: 32 });
export const utf8 = (text: string): Uint8Array => new TextEncoder().encode(text);

/** With its length before it, in groups of seven bits. */
export function blob(bytes: Bytes): Uint8Array {
  const groups = [];
  let rest = bytes.length;
  for (; rest > 127; rest >>>= 7) groups.push((rest & 127) | 128);
  return join(groups, [rest], bytes);
}

export function draw(size: number): Uint8Array {
  if (!globalThis.crypto)
    throw new RoomtickError("invalid", "there is no global crypto; set it to Node's webcrypto");
  return crypto.getRandomValues(new Uint8Array(size));
}

export class KeyPair {
  readonly publicKey: Uint8Array;
  readonly #secret: Uint8Array;

  constructor(secret: Uint8Array) {
    this.#secret = secret;
    this.publicKey = ed25519.getPublicKey(secret);
  }

  sign(digest: Uint8Array): Uint8Array {
    return ed25519.sign(digest, this.#secret);
  }
}
