// Behind a reverse proxy, which may send any request over any of its connections.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { Agent, get } from "node:http";
import { createServer } from "node:net";
import { join } from "node:path";
import { test } from "node:test";

import WebSocket from "ws";

import { root } from "../support/server.mjs";
import { enterRelay, library, scratch, serve, startCounters, until } from "./stage.mjs";

const NGINX = "/usr/sbin/nginx";

async function freePort() {
  const listener = createServer().listen(0, "127.0.0.1");
  await once(listener, "listening");
  const { port } = listener.address();
  await new Promise((closed) => listener.close(closed));
  return port;
}

/** With the configuration that the manual shows. */
async function startNginx(t, server) {
  const prefix = scratch(t);
  const port = await freePort();
  const [, shown] = /```nginx\n([^`]*)```/.exec(readFileSync(join(root, "docs/server.md"), "utf8"));
  const own = shown.replace(":7666", `:${server.port}`).replace(/listen .*;/, `listen 127.0.0.1:${port};`);
  const folders = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map((name) => `${name}_temp_path ${name};`);
  writeFileSync(
    join(prefix, "nginx.conf"),
    `daemon off; master_process off; pid nginx.pid; events {} http { access_log off; ${folders.join(" ")} ${own} }`,
  );
  const nginx = spawn(NGINX, ["-p", prefix, "-c", "nginx.conf", "-e", "stderr"], { stdio: "ignore" });
  t.after(() => nginx.kill("SIGKILL"));
  const origin = `http://127.0.0.1:${port}`;
  await until(() => fetch(`${origin}/healthz`).then(({ ok }) => ok, () => false));
  return origin;
}

test("behind nginx, clients join, follow a move and outlast a kill", { skip: !existsSync(NGINX) && "needs nginx" }, async (t) => {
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
