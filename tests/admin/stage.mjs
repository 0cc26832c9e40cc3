// A server of two games, and its admin API as a script would call it.
import { join } from "node:path";

import { loadGame } from "../support/sdk.mjs";
import { root } from "../support/server.mjs";
import { adminToken, serveTeller } from "../survive/teller.mjs";

const schema = join(root, "tests/admin/bazaar.schema");
export const Bazaar = await loadGame(schema);

export const SCRIPT = "<img src=x onerror=alert(1)>";
export const ESCAPE = "\x1b[2J\x9b31m\u202egnp.exe";

export async function serveBazaar(t) {
  const server = await serveTeller(t, [schema]);
  const token = adminToken(server);
  const send = (path, { headers, ...rest } = {}) =>
    fetch(`${server.origin}/admin/api/${path}`, { ...rest, headers: { authorization: `Bearer ${token}`, ...headers } });
  async function post(verb, body = {}, headers = {}) {
    const response = await send(verb, { method: "POST", body: typeof body === "string" ? body : JSON.stringify(body), headers });
    return { status: response.status, headers: response.headers, ...(await response.json()) };
  }
  return { ...server, token, send, post };
}
