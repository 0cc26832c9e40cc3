// Signs the running hash of a seat's updates. src/ledger/statement.h has the layout.
import type { Room } from "roomtick";

import { blob, hash, join, utf8, type KeyPair } from "./keys.js";

export interface RoomSigner {
  /** Signs at once. Call it before `room.leave()`, or the last second's updates stay unsigned. */
  flush(): void;
}

export interface Authority {
  matchKey: KeyPair;
  message: string;
  signature: string;
  voucher: Uint8Array;
}

/** What a room has besides its public type. */
interface SigningRoom extends Pick<Room, "id" | "status" | "onClose" | "onRollback"> {
  takeUpdates(): Uint8Array;
  send(type: "Statement", message: { body: Uint8Array }): void;
}

const signEveryMs = 1000;
/** So that the grant too is within the rate of Statement. */
const mostAtOnce = 3;
const mostMentionsBytes = 4096 - 145;
const mostWaiting = 30000;
const [saysGrant, saysUpdates] = [[0], [1]];

function* mentionsIn(blobs: Uint8Array): Generator<Uint8Array> {
  for (let at = 0; at < blobs.length; ) {
    let size = 0;
    for (let shift = 0, more = true; more; shift += 7) {
      size |= (blobs[at]! & 127) << shift;
      more = blobs[at++]! > 127;
    }
    const update = blobs.subarray(at, (at += size));
    yield blob(size > 32 ? join([255], hash(update)) : update);
  }
}

export function signRoom(given: object, authority: Authority): RoomSigner {
  const room = given as SigningRoom;
  const { matchKey, message, signature, voucher } = authority;
  const id = new Uint8Array(BigUint64Array.of(BigInt(room.id)).buffer);
  const waiting: Uint8Array[] = [];
  let running: Uint8Array = new Uint8Array(32);

  function sendGrant(): void {
    if (room.status === "closed") return;
    room.send("Statement", { body: join(saysGrant, blob(utf8(signature)), utf8(message)) });
  }

  function sendStatement(): void {
    let size = 0;
    const end = waiting.findIndex((mention) => (size += mention.length) > mostMentionsBytes);
    const mentions = join(...waiting.splice(0, end < 0 ? waiting.length : end));
    const previous = running;
    running = hash(utf8("roomtick statement 1"), previous, id, mentions);
    const signed = matchKey.sign(running);
    const body = join(saysUpdates, matchKey.publicKey, voucher, previous, signed, mentions);
    room.send("Statement", { body });
  }

  function flush(): void {
    if (room.status !== "playing") return;
    for (const mention of mentionsIn(room.takeUpdates()))
      if (waiting.length < mostWaiting) waiting.push(mention);
    for (let count = 0; count < mostAtOnce && waiting.length > 0; count++) sendStatement();
  }

  sendGrant();
  // A rollback may have undone the grant.
  room.onRollback(sendGrant);
  const timer = setInterval(flush, signEveryMs);
  room.onClose(() => clearInterval(timer));
  return { flush };
}
