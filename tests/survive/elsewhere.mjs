// Whose word counts for where a client is. proxy.test.mjs runs this in a network namespace, where
// all of 10.9.0.0/24 is local but is not loopback.
import assert from "node:assert/strict";
import { once } from "node:events";
import { Agent, get } from "node:http";
import { test } from "node:test";

import { needsNginx, startNginx } from "./nginx.mjs";
import { adminToken, enterTeller, serveTeller } from "./teller.mjs";

const [GUESSER, STRANGER, PROXY, HERE] = ["10.9.0.7", "10.9.0.8", "10.9.0.20", "127.0.0.1"];

async function start(t) {
  const server = await serveTeller(t, ["--host", "0.0.0.0", "--trust-proxy", "10.9.0.16/28"]);
  server.origin = `http://${HERE}:${server.port}`;
  return { server, room: await enterTeller(t, server, { password: "right" }) };
}

const forwarded = (address, scheme) => ({
  ...(address && { "x-forwarded-for": address }),
  ...(scheme && { "x-forwarded-proto": scheme }),
});

test("guesses count against the address that a trusted peer gives, and else against the peer", async (t) => {
  const { server, room } = await start(t);
  const guess = (socket, to = server) =>
    enterTeller(t, to, { code: room.code, password: "wrong", socket }).catch(({ reason }) => reason);
  /** More than can come back meanwhile. */
  async function isLimited(localAddress, address, to) {
    const reasons = await Promise.all([1, 2, 3, 4, 5].map(() => guess({ localAddress, headers: forwarded(address) }, to)));
    return reasons.includes("too_frequent");
  }
  for (let i = 0; !(await isLimited(GUESSER, `203.0.113.${i}`)); i++) assert.ok(i < 200, "a forged header escapes the limit");

  assert.equal(await isLimited(STRANGER, GUESSER), false);
  for (const peer of [HERE, PROXY]) {
    assert.equal(await isLimited(peer, `${STRANGER}, ${GUESSER}`), true, peer);
    assert.equal(await isLimited(peer, [STRANGER, GUESSER]), true, peer);
    assert.equal(await isLimited(peer, `${GUESSER}, ${STRANGER}`), false, peer);
    assert.equal(await isLimited(peer), false, peer);
  }

  const reasons = [];
  for (let i = 0; i < 5; i++) {
    const agent = new Agent({ keepAlive: true });
    t.after(() => agent.destroy());
    const [response] = await once(get(`${server.origin}/healthz`, { agent }), "response");
    await once(response.resume(), "end");
    reasons.push(await guess({ agent, headers: forwarded(GUESSER) }));
  }
  assert.ok(reasons.includes("too_frequent"), "over a used connection");

  if (needsNginx.skip) return;
  const proxy = { origin: await startNginx(t, server) };
  assert.deepEqual([await isLimited(GUESSER, STRANGER, proxy), await isLimited(STRANGER, GUESSER, proxy)], [true, false]);
});

test("the admin token is refused over plain HTTP from another machine", async (t) => {
  const { server, room } = await start(t);
  const proxy = needsNginx.skip ? undefined : await startNginx(t, server);
  for (const [status, localAddress, headers, origin = server.origin] of [
    [200, HERE, {}],
    [403, STRANGER, {}],
    [403, STRANGER, forwarded(HERE, "https")],
    [403, HERE, forwarded(STRANGER, "http")],
    [403, HERE, forwarded("unknown")],
    [403, PROXY, {}],
    [403, PROXY, forwarded(HERE, "http")],
    [200, HERE, forwarded(STRANGER, "https")],
    [200, PROXY, forwarded(STRANGER, "https")],
    [403, STRANGER, forwarded(HERE, "https"), proxy],
  ]) {
    const options = { localAddress, agent: false, headers: { ...headers, authorization: `Bearer ${adminToken(server)}` } };
    const [response] = await once(get(`${origin}/api/rooms/${room.id}/state`, options), "response");
    assert.equal(response.resume().statusCode, status, JSON.stringify([localAddress, headers, origin]));
  }
});
