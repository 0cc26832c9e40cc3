// Behind a reverse proxy, which may send any request over any of its connections.
import assert from "node:assert/strict";
import { once } from "node:events";
import { Agent, get } from "node:http";
import { test } from "node:test";
import { fileURLToPath } from "node:url";

import WebSocket from "ws";

import { needsNginx, startNginx } from "./nginx.mjs";
import { enterRelay, library, run, serve, startCounters } from "./stage.mjs";

test("behind nginx, clients join, follow a move and outlast a kill", needsNginx, async (t) => {
  const server = await serve(t, [library("relay"), "--workers", 3]);
  const origin = await startNginx(t, server);
  const room = await enterRelay(t, { ...server, origin });
  const counters = await startCounters(t, origin, 40, "ws");
  assert.ok(new Set((await server.admin("rooms")).map(({ worker }) => worker)).size > 1);
  const kill = async () => server.kill((await server.room(room.id)).worker);
  for (const upset of [() => server.admin("move", room.id), kill]) {
    // These leave nginx with used connections to send the WebSockets over.
    await Promise.all(Array.from({ length: 16 }, async () => (await fetch(`${origin}/api/rooms`)).json()));
    await upset();
    await Promise.all([room.exchange(), counters.exchange()]);
  }
  assert.equal(room.stats.resumes, 2);
});

test("a WebSocket that follows other requests on its connection reaches the worker that it names", async (t) => {
  const server = await serve(t, [library("relay"), "--workers", 3]);
  const agent = new Agent({ keepAlive: true });
  t.after(() => agent.destroy());
  async function openAfterRequest(path) {
    const [response] = await once(get(`${server.origin}/healthz`, { agent }), "response");
    const used = response.socket;
    await once(response.resume(), "end");
    const socket = new WebSocket(server.origin.replace("http", "ws") + path, { agent, headers: { cookie: "c".repeat(8000) } });
    socket.on("upgrade", (answer) => assert.equal(answer.socket, used));
    await once(socket, "open");
    return socket;
  }
  for (const worker of [3, 1, 2]) {
    const socket = await openAfterRequest(`/connect?to=${worker}`);
    assert.equal((await server.admin("workers"))[worker - 1].connections, 1);
    socket.send(Buffer.alloc(300, 0xff));
    assert.match(String((await once(socket, "message"))[0]), /broke the protocol/);
  }
  await assert.rejects(openAfterRequest("/connection"), /404/);
});

test("other machines, in a network namespace", async (t) => {
  const isolated = ["-rn", "sh", "-c", 'ip link set lo up && ip address add 10.9.0.1/24 dev lo && exec "$@"', "-"];
  if ((await run("unshare", [...isolated, "true"])).status !== 0) return t.skip("a network namespace cannot be made here");
  const script = fileURLToPath(new URL("elsewhere.mjs", import.meta.url));
  const { status, stdout, stderr } = await run("unshare", [...isolated, process.execPath, script], { NODE_TEST_CONTEXT: undefined });
  assert.equal(status, 0, stdout + stderr);
});
