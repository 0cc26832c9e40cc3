import assert from "node:assert/strict";
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { connect, createServer } from "node:net";
import { networkInterfaces } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import tls from "node:tls";
import WebSocket from "ws";
import { binary, startServer } from "../support/server.mjs";
import { roomtick, run, scratch } from "./program.mjs";

const PLAY = ["--game", "arena", "--clients", 3, "--seconds", 0.3, "--json"];
const hasIPv6 = Object.values(networkInterfaces()).flat().some(({ address }) => address === "::1");

async function serve(t) {
  const server = await startServer(["arena"]);
  t.after(() => server.stop());
  return server;
}

function assertPlayed({ status, stdout, stderr }) {
  assert.deepEqual({ status, stderr }, { status: 0, stderr: "" });
  const { joined, desyncs, hashes_checked: checked } = JSON.parse(stdout);
  assert.deepEqual({ joined, desyncs, checked: checked >= 3 }, { joined: 3, desyncs: 0, checked: true });
}

/** Forwards a listener's connections to the server, and gives its port. */
async function forward(t, listener, event, server) {
  listener.on(event, (socket) => {
    const onward = connect(server.port, "127.0.0.1");
    socket.pipe(onward).pipe(socket);
    socket.on("error", () => onward.destroy());
    onward.on("error", () => socket.destroy());
  });
  await once(listener.listen(0, "127.0.0.1"), "listening");
  t.after(() => listener.close());
  return listener.address().port;
}

for (const host of ["127.0.0.1", "[::1]"]) {
  const skip = host === "[::1]" && !hasIPv6 && "this machine has no IPv6";
  test(`bots play at ${host} over both transports`, { skip }, async (t) => {
    const server = await serve(t);
    for (const transport of ["udp", "ws"]) {
      assertPlayed(await roomtick("bots", `http://${host}:${server.port}`, "--transport", transport, ...PLAY));
    }
  });
}

test("bots say why they could not join", async (t) => {
  const server = await serve(t);
  const wrongKey = `http://127.0.0.1:${server.port}#key=${"A".repeat(43)}`;
  for (const [args, reason] of [
    [[server.url, "--game", "chess"], /unknown_game/],
    [[wrongKey, "--game", "arena"], /wrong_key/],
  ]) {
    const { status, stderr } = await roomtick("bots", ...args);
    assert.equal(status, 1);
    assert.match(stderr, reason);
  }
});

test("bots that run out of files say so", async (t) => {
  const { url } = await serve(t);
  for (const most of [40, 41, 42]) {
    const command = `ulimit -n ${most}; "$0" bots "$1" --game arena --transport ws --clients 20 --seconds 0.1`;
    assert.match((await run("sh", ["-c", command, binary, url])).stderr, /too many files are open/);
  }
});

test("bots leave out the messages that they are told to", async (t) => {
  const server = await startServer(["squadron"]);
  t.after(() => server.stop());
  const play = (never) => roomtick("bots", server.url, "--game", "squadron", "--clients", 40, "--seconds", 0.5, "--never", never, "--json");
  assert.equal(JSON.parse((await play("Start, Aboard,Disband")).stdout).messages_sent, 0);
  assert.ok(JSON.parse((await play("Disband")).stdout).messages_sent > 0);
  for (const never of ["Quit", "Explosion"])
    assert.match((await play(never)).stderr, new RegExp(`clients of squadron have no message \`${never}\``));
});

test("a client joins through a forwarded port", async (t) => {
  const port = await forward(t, createServer(), "connection", await serve(t));
  assertPlayed(await roomtick("bots", `http://127.0.0.1:${port}`, "--transport", "ws", ...PLAY));
});

test("where datagrams vanish, a native client falls back to the WebSocket", async (t) => {
  const port = await forward(t, createServer(), "connection", await serve(t));
  let swallowed = 0;
  const sink = createSocket("udp4", () => swallowed++).bind(port, "127.0.0.1");
  await once(sink, "listening");
  t.after(() => sink.close());
  assertPlayed(await roomtick("bots", `http://127.0.0.1:${port}`, "--transport", "any", ...PLAY));
  assert.ok(swallowed >= 3);
});

test("a native client plays through a TLS proxy that it trusts, and through no other", async (t) => {
  const [key, cert] = ["key.pem", "cert.pem"].map(((folder) => (name) => join(folder, name))(scratch(t)));
  const made = await run("openssl", [
    ...["req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-days", 1],
    ...["-subj", "/CN=localhost", "-addext", "subjectAltName=DNS:localhost", "-keyout", key, "-out", cert],
  ]);
  assert.equal(made.status, 0, made.stderr);
  const proxy = tls.createServer({ key: readFileSync(key), cert: readFileSync(cert) });
  const port = await forward(t, proxy, "secureConnection", await serve(t));
  const play = (host, env) =>
    run(binary, ["bots", `https://${host}:${port}`, "--transport", "ws", ...PLAY], env);
  assertPlayed(await play("localhost", { SSL_CERT_FILE: cert }));
  assert.match((await play("localhost", {})).stderr, /unreachable/);
  assert.match((await play("127.0.0.1", { SSL_CERT_FILE: cert })).stderr, /unreachable/);
});

test("listening everywhere, it answers a datagram from the address that it went to", async (t) => {
  const isolated = ["--map-root-user", "--net", "sh", "-c"];
  if ((await run("unshare", [...isolated, "ip link set lo up"])).status !== 0) {
    return t.skip("a network namespace cannot be made here");
  }
  const script = `ip link set lo up; mkfifo "$1/url"; "$0" serve arena --host :: --data "$1" > "$1/url" &
    read -r line < "$1/url"; "$0" bots http://127.0.0.2:7666 ${PLAY.join(" ")}; status=$?; kill $!; wait; exit $status`;
  assertPlayed(await run("unshare", [...isolated, script, binary, scratch(t)]));
});

test("a WebSocket gets its pings answered, and its nonsense refused with a reason", async (t) => {
  const server = await serve(t);
  const socket = new WebSocket(`ws://127.0.0.1:${server.port}/connect?any=query`);
  await once(socket, "open");
  socket.ping("are you there");
  assert.equal(String((await once(socket, "pong"))[0]), "are you there");
  socket.send(Buffer.alloc(300, 0xff));
  assert.match(String((await once(socket, "message"))[0]), /broke the protocol/);
  assert.equal((await once(socket, "close"))[0], 1000);
  assertPlayed(await roomtick("bots", server.url, ...PLAY));
});

test("a request that trickles in still finds the WebSocket, and broken frames end only their own", async (t) => {
  const server = await serve(t);
  const socket = connect({ port: server.port, host: "127.0.0.1", noDelay: true });
  const request =
    "GET /connect HTTP/1.1\r\nHost: localhost\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n" +
    `Sec-WebSocket-Key: ${Buffer.alloc(16).toString("base64")}\r\nSec-WebSocket-Version: 13\r\n\r\n`;
  for (const piece of request.match(/[^]{1,5}/g)) {
    socket.write(piece);
    await fetch(`${server.origin}/healthz`);
  }
  assert.match(String((await once(socket, "data"))[0]), /^HTTP\/1\.1 101/);
  socket.on("error", () => {}).end(Buffer.alloc(64, 0xff));
  await new Promise((resolve) => socket.resume().on("close", resolve));
  assertPlayed(await roomtick("bots", server.url, "--transport", "ws", ...PLAY));
});
