// Signing in. src/ledger/grant.h has the message.
import { base64urlnopad } from "@scure/base";
import { RoomtickError, type Game, type Reason, type Room } from "roomtick";

import { draw, KeyPair, utf8 } from "./keys.js";
import { signRoom, type RoomSigner } from "./signer.js";

/** A `Wallet`, or an Ed25519 key pair of `@mysten/sui`. */
export interface PersonalSigner {
  toSuiAddress(): string;
  signPersonalMessage(message: Uint8Array): Promise<{ signature: string }>;
}

export interface Session {
  /** `sui:` and the address. */
  readonly player: string;
  /** For `connect`, within 12 hours. */
  readonly token: string;
  /** From now until the room closes, signs the seat's updates about once a second. */
  sign<G extends Game>(room: Room<G>): RoomSigner;
}

const reasons: Record<number, Reason> = { 403: "unauthorized", 429: "too_frequent" };

/** Gives the named members of the answer. Each is one word, so none can add to the message. */
async function call<Name extends string>(
  url: URL,
  names: Name[],
  body?: object,
): Promise<Record<Name, string>> {
  const response = await fetch(url, body && { method: "POST", body: JSON.stringify(body) }).catch(
    () => undefined,
  );
  const answer = ((await response?.json().catch(() => null)) ?? {}) as Record<string, unknown>;
  const isWord = (value: unknown): boolean => typeof value === "string" && /^[\w:~-]+$/.test(value);
  if (response?.ok && names.every((name) => isWord(answer[name])))
    return answer as Record<Name, string>;
  throw new RoomtickError(
    reasons[response?.status ?? 0] ?? "unreachable",
    typeof answer.error === "string" ? answer.error : `${url.origin} does not answer a sign-in`,
  );
}

/**
 * Proves the wallet's address to the server, and has it authorise a new match key. If the URL has a
 * `#key=`, it signs only for the server that has that key.
 */
export async function signIn(url: string | URL, wallet: PersonalSigner): Promise<Session> {
  const base = new URL(String(url).replace(/^ws/, "http"));
  const { server, ledger, challenge } = await call(new URL("/api/wallet/challenge", base), [
    "server",
    "ledger",
    "challenge",
  ]);
  if ((new URLSearchParams(base.hash.slice(1)).get("key") ?? server) !== server)
    throw new RoomtickError("unauthorized", "the server does not have the key in the URL");

  const matchKey = new KeyPair(draw(32));
  const message = [
    "Sign in to a Roomtick server, and let the match key sign my play there. This moves no coins.",
    `Address: ${wallet.toSuiAddress()}`,
    `Server: ${server}`,
    `Ledger: ${ledger}`,
    `Match key: ${base64urlnopad.encode(matchKey.publicKey)}`,
    `Challenge: ${challenge}`,
  ].join("\n");
  const { signature } = await wallet.signPersonalMessage(utf8(message));
  const { player, token, voucher } = await call(
    new URL("/api/wallet/sign-in", base),
    ["player", "token", "voucher"],
    { message, signature },
  );
  const authority = { matchKey, message, signature, voucher: base64urlnopad.decode(voucher) };
  return {
    player,
    token,
    sign(room) {
      if (room.player !== player)
        throw new RoomtickError("invalid", "the room was not joined with this session's token");
      return signRoom(room, authority);
    },
  };
}
