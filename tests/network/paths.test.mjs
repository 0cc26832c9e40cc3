// What may lie between a client and a server: full buffers, forwarded ports and dead addresses.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { connect, createServer } from "node:net";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { describe, test } from "node:test";
import tls from "node:tls";

import { binary } from "../support/server.mjs";
import { library, run, scratch, serve, startCounters } from "../survive/stage.mjs";

async function listen(t, listener, port = 0, host = "127.0.0.1") {
  await once(listener.listen ? listener.listen(port, host) : listener.bind(port, host), "listening");
  t.after(() => listener.close());
  return listener.address().port;
}

const pipeTo = (port) => (socket) => {
  const onward = connect(port, "127.0.0.1");
  socket.pipe(onward).pipe(socket);
  socket.on("error", () => onward.destroy());
  onward.on("error", () => socket.destroy());
};

/** As a router does: each client gets a source port of its own. */
async function forwardDatagrams(t, from, to) {
  const front = createSocket("udp4");
  const backs = new Map();
  t.after(() => backs.forEach((back) => back.close()));
  front.on("message", (datagram, { port }) => {
    if (!backs.has(port)) backs.set(port, createSocket("udp4", (answer) => front.send(answer, port, "127.0.0.1")));
    backs.get(port).send(datagram, to, "127.0.0.1");
  });
  await listen(t, front, from);
  return backs;
}

async function secure(t, port) {
  const folder = scratch(t);
  const [key, cert] = ["key.pem", "cert.pem"].map((name) => join(folder, name));
  const request = "req -x509 -newkey ed25519 -nodes -subj /CN=localhost -addext subjectAltName=DNS:localhost";
  assert.equal((await run("openssl", [...request.split(" "), "-keyout", key, "-out", cert])).status, 0);
  const proxy = tls.createServer({ key: readFileSync(key), cert: readFileSync(cert) }, pipeTo(port));
  return [`https://localhost:${await listen(t, proxy)}`, { SSL_CERT_FILE: cert }];
}

describe("paths", { concurrency: true }, () => {
  for (const withTls of [false, true])
    test(`writes that the kernel takes only in part arrive whole and in order, ${withTls ? "with" : "without"} TLS`, async (t) => {
      const program = join(dirname(binary), "tests/network/network_short_writes");
      const server = spawn(program, ["serve", scratch(t)], { stdio: ["ignore", "pipe", "ignore"] });
      t.after(() => server.kill("SIGKILL"));
      const lines = createInterface(server.stdout)[Symbol.asyncIterator]();
      const { origin, port } = new URL((await lines.next()).value);
      const [url, env] = withTls ? await secure(t, Number(port)) : [origin];

      const { stdout, stderr } = await run(program, ["play", url], env);
      const [summary, cutAtClient] = stdout.trim().split("\n").map(JSON.parse);
      assert.deepEqual(summary, { heard: 24, spoilt: 0, desyncs: 0, resumes: 0 }, stderr);
      server.kill("SIGINT");
      const cutAtServer = Number((await lines.next()).value);
      assert.ok(cutAtClient > 100 && cutAtServer > 100, `only ${cutAtClient} and ${cutAtServer} were cut`);
    });

  test("through a forwarded port, clients join and follow redirects on both transports", async (t) => {
    const server = await serve(t, [library("relay")]);
    let streams = 0;
    const port = await listen(t, createServer(pipeTo(server.port)).on("connection", () => streams++));
    const flows = await forwardDatagrams(t, port, server.port);
    const counters = await startCounters(t, server.url.replace(`:${server.port}`, `:${port}`), 2);
    const before = [streams, flows.size];
    for (const { id } of await server.admin("rooms")) await server.admin("move", id);
    await counters.exchange();
    assert.ok(streams > before[0] && flows.size > before[1], "a redirect led past the forwarded port");
  });

  for (const [live, dead] of [["127.0.0.1", "::1"], ["::1", "127.0.0.1"]])
    for (const isSilent of [false, true])
      test(`a name with both families connects to ${live}, though ${dead} ${isSilent ? "says nothing" : "refuses"}`, async (t) => {
        const hosts = join(scratch(t), "hosts");
        writeFileSync(hosts, `${dead} game.test\n${live} game.test\n`);
        const withHosts = (...words) => run("unshare", ["-rm", "sh", "-c", 'mount --bind "$0" /etc/hosts && exec "$@"', hosts, ...words]);
        if ((await withHosts("true")).status !== 0) return t.skip("a mount namespace cannot be made here");
        if (!(await listen(t, createServer(), 0, "::1").catch(() => 0))) return t.skip("this machine has no IPv6");

        const server = await serve(t, [library("relay"), "--host", live, "--workers", 1]);
        if (isSilent) {
          await listen(t, createServer((socket) => socket.resume().on("error", () => {})), server.port, dead);
          await listen(t, createSocket(dead === "::1" ? "udp6" : "udp4"), server.port, dead);
        }
        const play = ["bots", `http://game.test:${server.port}`, "--game", "relay", "--clients", 1, "--seconds", 0.1];
        for (const { status, stderr } of await Promise.all(["udp", "ws"].map((way) => withHosts(binary, ...play, "--transport", way))))
          assert.deepEqual({ status, stderr }, { status: 0, stderr: "" });
      });
});
