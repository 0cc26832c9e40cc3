// A Sui wallet with an Ed25519 key: made, imported, kept and signed with, all on this device.
import { hmac } from "@noble/hashes/hmac";
import { sha512 } from "@noble/hashes/sha2";
import { base64, bech32, hex } from "@scure/base";
import { entropyToMnemonic, mnemonicToSeedSync, validateMnemonic } from "@scure/bip39";
import { wordlist } from "@scure/bip39/wordlists/english";
import { RoomtickError } from "roomtick";

import { withStorage } from "../src/storage.js";
import { blob, draw, hash, join, KeyPair, utf8 } from "./keys.js";

const ed25519Flag = [0];
const personalMessageIntent = [3, 0, 0];
const secretPrefix = "suiprivkey";
const path = [44, 784, 0, 0, 0];
const storageKey = "roomtick wallet";

const invalid = (message: string): RoomtickError => new RoomtickError("invalid", message);

/** No error quotes what was typed, as errors end up in logs. */
function checkWords(words: string[]): void {
  if (![12, 15, 18, 21, 24].includes(words.length))
    throw invalid(`a phrase has 12, 15, 18, 21 or 24 words, and this has ${words.length}`);
  const unknown = words.findIndex((word) => !wordlist.includes(word));
  if (unknown >= 0) throw invalid(`word ${unknown + 1} of the phrase is mistyped`);
  if (!validateMnemonic(words.join(" "), wordlist))
    throw invalid("the phrase is mistyped: a word is wrong or out of order");
}

/** BIP-39, and then SLIP-10. Words may be numbered, as wallets show them. */
function secretOfPhrase(text: string): Uint8Array {
  const words = text.split(/[\s,;]+|\b\d+\b[.):]?/).filter((word) => word);
  checkWords(words);
  let node = hmac(sha512, utf8("ed25519 seed"), mnemonicToSeedSync(words.join(" ")));
  for (const step of path) {
    const hardened = [0x80, 0, step >> 8, step & 255];
    node = hmac(sha512, node.subarray(32), join([0], node.subarray(0, 32), hardened));
  }
  return node.slice(0, 32);
}

function decodeSecret(text: string): Uint8Array {
  const decoded = bech32.decodeUnsafe(text.replace(/\s/g, ""));
  const bytes = decoded?.prefix === secretPrefix && bech32.fromWordsUnsafe(decoded.words);
  if (!bytes || bytes.length !== 33) throw invalid("the secret key is mistyped; copy it again");
  if (bytes[0] !== ed25519Flag[0]) throw invalid("the secret key is not an Ed25519 one");
  return bytes.slice(1);
}

export class Wallet {
  /** `0x` and 64 hex digits. */
  readonly address: string;
  readonly #secret: Uint8Array;
  readonly #keys: KeyPair;

  private constructor(secret: Uint8Array) {
    this.#secret = secret;
    this.#keys = new KeyPair(secret);
    this.address = `0x${hex.encode(hash(ed25519Flag, this.#keys.publicKey))}`;
  }

  /** Show the player the phrase's twelve words: the wallet cannot give them again. */
  static create(): { wallet: Wallet; phrase: string } {
    const phrase = entropyToMnemonic(draw(16), wordlist);
    return { wallet: Wallet.import(phrase), phrase };
  }

  /** From a phrase or a `suiprivkey`. Throws a RoomtickError that says what is mistyped. */
  static import(text: string): Wallet {
    const clean = text.normalize("NFKD").trim().toLowerCase();
    return new Wallet(clean.startsWith(secretPrefix) ? decodeSecret(clean) : secretOfPhrase(clean));
  }

  /** The one that `save` left in this browser. Throws if it is damaged. */
  static load(): Wallet | undefined {
    const text = withStorage("localStorage", (storage) => storage.getItem(storageKey));
    return text ? Wallet.import(text) : undefined;
  }

  /** Replaces the saved one, unencrypted, in `localStorage`. False if the browser refuses. */
  save(): boolean {
    return !!withStorage("localStorage", (storage) => {
      storage.setItem(storageKey, this.exportSecret());
      return true;
    });
  }

  /** As a `suiprivkey`. */
  exportSecret(): string {
    return bech32.encode(secretPrefix, bech32.toWords(join(ed25519Flag, this.#secret)));
  }

  /** This and the next are as in `@mysten/sui`. */
  toSuiAddress(): string {
    return this.address;
  }

  signPersonalMessage(message: Uint8Array): Promise<{ signature: string }> {
    const signed = this.#keys.sign(hash(personalMessageIntent, blob(message)));
    const signature = base64.encode(join(ed25519Flag, signed, this.#keys.publicKey));
    return Promise.resolve({ signature });
  }
}
