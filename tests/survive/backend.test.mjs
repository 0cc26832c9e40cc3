// Rooms' calls to the operator's backend, which here is a mock on loopback.
import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { test } from "node:test";

import { scratch, until } from "./stage.mjs";
import { enterTeller, fileOf, serveAgain, serveTeller } from "./teller.mjs";

const MIB = 1 << 20;

/** `calls` holds what came. Without `reply`, each waits for the test to end its `response`. */
async function startMock(t, reply) {
  const calls = [];
  const mock = createServer(async (request, response) => {
    let body = "";
    for await (const text of request.setEncoding("utf8")) body += text;
    calls.push({ method: request.method, url: request.url, headers: request.headers, body, response });
    reply?.(calls.at(-1));
  });
  await once(mock.listen(0, "127.0.0.1"), "listening");
  const close = () => mock.close().closeAllConnections();
  t.after(close);
  return { calls, close, url: `http://127.0.0.1:${mock.address().port}` };
}

test("a call carries its body and its headers, and the game gets the answer or a sentence", async (t) => {
  const elsewhere = await startMock(t, ({ response }) => response.end());
  const mock = await startMock(t, ({ url, response }) => {
    if (url === "/base/moved") response.writeHead(307, { location: elsewhere.url }).end();
    else if (url === "/base/cut") response.writeHead(200, { "content-length": 9 }).write("half", () => response.destroy());
    else if (url.startsWith("/base/size/")) response.end("x".repeat(Number(url.slice(11))));
    else response.writeHead(url.includes("?") ? 404 : 201).end('{"ok":"山"}');
  });
  const proxied = ["env", ...["http_proxy", "ALL_PROXY"].map((name) => `${name}=${elsewhere.url}`), "no_proxy=", "NO_PROXY="];
  const server = await serveTeller(t, ["--backend", `${mock.url}/base/`, "--backend-secret", fileOf(t, "\ufeffs3cret\r\n")], proxied);
  const room = await enterTeller(t, server);
  const call = (path, fields) => room.ask("Call", { path, ...fields });

  assert.deepEqual({ ...(await call("/buy", { posts: true, body: '{"é":1}' })) }, { number: 0, amount: 201, size: 12, error: "", body: '{"ok":"山"}' });
  assert.equal((await call("/find?mail=a%40b&path=%2F")).amount, 404);
  await call("/", { posts: true });
  assert.deepEqual(
    mock.calls.map(({ method, url, body, headers }) => [method, url, body, headers["content-type"]]),
    [
      ["POST", "/base/buy", '{"é":1}', "application/json"],
      ["GET", "/base/find?mail=a%40b&path=%2F", "", undefined],
      ["POST", "/base/", "", "application/json"],
    ],
  );
  for (const [i, { headers }] of mock.calls.entries())
    assert.deepEqual(
      ["authorization", "roomtick-game", "roomtick-room", "idempotency-key"].map((name) => headers[name]),
      ["Bearer s3cret", "teller", `${room.id}`, `${room.id}-0-${i + 1}`],
    );

  assert.equal((await call("/moved")).amount, 307);
  assert.match((await call("/cut")).error, /backend failed/);
  assert.equal((await call(`/size/${MIB}`)).size, MIB);
  assert.match((await call(`/size/${MIB + 1}`)).error, /over 1 MiB/);
  await call("/large", { posts: true, padding: MIB });
  assert.equal(mock.calls.at(-1).body.length, MIB);

  const made = mock.calls.length;
  assert.notEqual((await call("/large", { posts: true, padding: MIB + 1 })).error, "");
  for (const path of ["", "x", "/../x", "//x", "/a@b", "/a\\b", "/a\r\nb: c", "/%2e%2E/x", "/%252e", "/a b", "/a#b", `/${"x".repeat(200)}`])
    assert.notEqual((await call(path)).error, "", path);
  assert.deepEqual([mock.calls.length, elsewhere.calls.length], [made, 0]);
  mock.close();
  assert.match((await call("/gone")).error, /backend failed/);
  assert.equal(await server.stop("SIGINT"), 0, server.log());
  assert.doesNotMatch(server.log(), /s3cret/);
});

test("without --backend the game is told so", async (t) => {
  const room = await enterTeller(t, await serveTeller(t));
  assert.match((await room.ask("Call", { path: "/" })).error, /no --backend/);
});

test("a call is made once when its worker is killed, and again with the same key after a restart", async (t) => {
  const mock = await startMock(t);
  const flags = ["--backend", mock.url, "--workers", 1];
  const server = await serveTeller(t, [...flags, "--data", scratch(t)]);
  const room = await enterTeller(t, server);
  const paid = room.ask("Call", { path: "/pay", posts: true, body: "{}" });
  await until(() => mock.calls.length === 1);
  for (let i = 0; i < 2; i++) {
    await server.kill(1);
    await room.request("Arrange", {});
  }
  mock.calls[0].response.end("paid");
  assert.equal((await paid).body, "paid");
  await server.kill(1);

  const shipped = room.ask("Call", { path: "/ship", posts: true, body: "{}" });
  await until(() => mock.calls.length === 2);
  assert.equal(await server.stop(), 0, server.log());
  await serveAgain(t, server, flags);
  await until(() => mock.calls.length === 3);
  mock.calls[2].response.end("shipped");
  await shipped;
  assert.deepEqual(mock.calls.map(({ url }) => url), ["/pay", "/ship", "/ship"]);
  assert.equal(mock.calls[1].headers["idempotency-key"], mock.calls[2].headers["idempotency-key"]);
  assert.deepEqual(room.told.map(({ body }) => body), ["paid", "shipped"]);
});

test("64 calls run at once, the rest wait their turn, and play goes on", async (t) => {
  const mock = await startMock(t);
  const server = await serveTeller(t, ["--backend", mock.url]);
  const room = await enterTeller(t, server);
  const answers = Array.from({ length: 70 }, (_, i) => room.ask("Call", { path: `/${i}` }));
  await until(() => mock.calls.length >= 64);
  await (await enterTeller(t, server, { create: "always" })).playsOn();
  assert.equal(mock.calls.length, 64);
  for (let i = 0; i < 70; i++) (await until(() => mock.calls[i])).response.end(mock.calls[i].url);
  assert.deepEqual((await Promise.all(answers)).map(({ body }) => body), answers.map((_, i) => `/${i}`));
});
