// The built roomtick/wallet, and the ledger as its users read it.
import { spawnSync } from "node:child_process";
import { webcrypto } from "node:crypto";
import { join } from "node:path";
import { pathToFileURL } from "node:url";

import { sdkFolder } from "../support/sdk.mjs";
import { binary } from "../support/server.mjs";

globalThis.crypto ??= webcrypto;
export const { Wallet, signIn } = await import(pathToFileURL(join(sdkFolder, "wallet.js")));

export const ledgerCommand = (words, input) =>
  spawnSync(binary, ["ledger", ...words.map(String)], { input, encoding: "utf8" });

export const page = async (server, query = {}) =>
  (await fetch(`${server.origin}/api/ledger/events?${new URLSearchParams(query)}`)).json();

export async function records(server, query = {}) {
  const all = [];
  for (let read = { more: true, cursor: 0 }; read.more; all.push(...read.events))
    read = await page(server, { ...query, cursor: read.cursor });
  return all;
}

/** Reads the live feed up to the first record that passes the test, and gives all that it read. */
export async function follow(server, query, isLast, headers = {}) {
  const url = `${server.origin}/api/ledger/feed?${new URLSearchParams(query)}`;
  const { body } = await fetch(url, { headers });
  const read = [];
  let text = "";
  for await (const piece of body.pipeThrough(new TextDecoderStream())) {
    const events = (text + piece).split("\n\n");
    text = events.pop();
    for (const event of events) {
      const [, id, data] = /^id: (\d+)\ndata: (.*)$/.exec(event) ?? [];
      if (!data) continue;
      read.push(JSON.parse(data));
      if (read.at(-1).index !== Number(id)) throw new Error(`event ${id} holds another record`);
      if (isLast(read.at(-1))) return read;
    }
  }
  throw new Error("the feed ended");
}

export const isKind = (kind) => (record) => record.event.kind === kind;

/** A sign-in's request, signed and not yet sent. */
export async function signedChallenge(server, signer, address = signer.toSuiAddress()) {
  const given = await (await fetch(`${server.origin}/api/wallet/challenge`)).json();
  const message = `Sign in to a Roomtick server, and let the match key sign my play there. This moves no coins.
Address: ${address}
Server: ${given.server}
Ledger: ${given.ledger}
Match key: ${"A".repeat(43)}
Challenge: ${given.challenge}`;
  const { signature } = await signer.signPersonalMessage(new TextEncoder().encode(message));
  return JSON.stringify({ message, signature });
}

export async function postSignIn(server, body) {
  const response = await fetch(`${server.origin}/api/wallet/sign-in`, { method: "POST", body });
  return { status: response.status, ...(await response.json()) };
}
