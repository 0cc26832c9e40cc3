// Tokens, bans and private rooms on a real server.
import assert from "node:assert/strict";
import { createHmac, generateKeyPairSync, sign } from "node:crypto";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { library, roomtick, scratch, seated } from "./stage.mjs";
import { enterTeller, fileOf, jwt, jwtFlags, SECRET, serveAgain, serveTeller } from "./teller.mjs";

const signedWith = (secret) => (text) => createHmac("sha256", secret).update(text).digest();

test("a forged, expired or unsigned token is refused, as is a guest with --no-guests", async (t) => {
  const server = await serveTeller(t, [...jwtFlags(t), "--jwt-issuer", "shop", "--no-guests"]);
  const claims = { sub: "ada", iss: "shop" };
  const [head, , signature] = jwt(claims).split(".");
  for (const [what, token] of Object.entries({
    forged: jwt(claims, "HS256", signedWith(`${SECRET}!`)),
    altered: [head, jwt({ ...claims, sub: "bob" }).split(".")[1], signature].join("."),
    expired: jwt({ ...claims, exp: Math.floor(Date.now() / 1000) - 60 }),
    unsigned: jwt(claims, "none", () => ""),
    stripped: jwt(claims, "HS256", () => ""),
    "for others": jwt({ ...claims, aud: "chess" }),
    "from others": jwt({ ...claims, iss: "bank" }),
    guest: undefined,
  }))
    await assert.rejects(enterTeller(t, server, { token }), { reason: "unauthorized" }, what);
  assert.deepEqual(await server.admin("rooms"), []);
  const room = await enterTeller(t, server, { token: jwt(claims) });
  assert.equal(room.player, "user:ada");

  const bots = (...flags) => roomtick("bots", server.url, "--game", "teller", "--clients", 1, "--seconds", 0.01, ...flags);
  assert.equal((await bots("--token", jwt({ ...claims, sub: "bot" }), "--code", room.code)).status, 0);
  assert.match((await bots()).stderr, /no guests/);
});

test("a public key verifies tokens, and is no secret to sign them with", async (t) => {
  const { publicKey, privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
  const pem = publicKey.export({ type: "spki", format: "pem" });
  const server = await serveTeller(t, ["--jwt-key", fileOf(t, pem), "--jwt-audience", "teller"]);
  const token = jwt({ sub: "7" }, "ES256", (text) => sign("sha256", Buffer.from(text), { key: privateKey, dsaEncoding: "ieee-p1363" }));
  assert.equal((await enterTeller(t, server, { token })).player, "user:7");
  await assert.rejects(enterTeller(t, server, { token: jwt({ sub: "7" }, "HS256", signedWith(pem)) }), { reason: "unauthorized" });
  assert.match((await enterTeller(t, server)).player, /^guest:/);
});

test("a wrong flag fails at the start, in one line that shows no secret", async (t) => {
  const data = join(scratch(t), "data");
  const [audience, good] = [["--jwt-audience", "teller"], fileOf(t, SECRET)];
  const backend = ["--backend", "http://127.0.0.1:1"];
  for (const [error, ...flags] of [
    [/--jwt-secret takes a file/, "--jwt-secret", "hunter2", ...audience],
    [/32/, "--jwt-secret", fileOf(t, "hunter2"), ...audience],
    [/is empty/, "--jwt-secret", fileOf(t, ""), ...audience],
    [/public key/, "--jwt-key", fileOf(t, "hunter2".repeat(9)), ...audience],
    [/not both/, "--jwt-secret", good, "--jwt-key", good, ...audience],
    [/add --jwt-audience/, "--jwt-secret", good],
    [/--jwt-audience needs/, ...audience],
    [/--no-guests needs/, "--no-guests"],
    [/--trust-proxy takes/, "--trust-proxy", "10.0.0.0/33"],
    [/--backend takes/, "--backend", "file:///tmp"],
    [/without a user/, "--backend", "http://me:hunter2@127.0.0.1:1"],
    [/without \?/, "--backend", "http://127.0.0.1:1/?key=hunter2"],
    [/needs --backend/, "--backend-secret", good],
    [/one word/, ...backend, "--backend-secret", fileOf(t, "hunter2\r\nHost: other")],
  ]) {
    const { status, stdout, stderr } = await roomtick("serve", library("teller"), "--port", 0, "--data", data, ...flags);
    assert.match(stderr, error);
    assert.match(stderr, /^roomtick: .*\n$/);
    assert.deepEqual([status, stdout, stderr.includes("hunter2"), existsSync(data)], [1, "", false, false]);
  }
});

test("a ban kicks, holds after a restart, and can be lifted", async (t) => {
  const flags = jwtFlags(t);
  let server = await serveTeller(t, [...flags, "--data", scratch(t), library("relay")]);
  const enter = (sub) => enterTeller(t, server, { token: jwt({ sub }) });
  const room = await enter("Ada");
  await server.admin("ban", "user:Ada", "--reason", "cheats");
  await server.admin("ban", "USER:bob", "TELLER", "--seconds", 3600);
  await server.admin("ban", "user:eve\u001b[2J", "relay", "--reason", "a\nb\u009b");
  assert.equal((await room.closed).detail, "cheats");

  await server.stop("SIGINT");
  server = await serveAgain(t, server, flags);
  await assert.rejects(enter("Ada"), { reason: "banned", message: /cheats/ });
  await assert.rejects(enter("bob"), { reason: "banned" });
  await enter("ada");
  const [ada, bob] = await server.admin("bans");
  assert.deepEqual(ada, { player: "user:Ada", game: "*", until: "for ever", reason: "cheats" });
  assert.deepEqual([bob.game, Math.round((Date.parse(bob.until) - Date.now()) / 36e5)], ["teller", 1]);
  assert.match((await server.tryAdmin("bans")).stdout, /^([ -~]+\n){4}$/);

  for (const [error, ...words] of [
    [/no such ban/, "unban", "user:bob"],
    [/no player's id/, "ban", "Ada"],
    [/no player's id/, "ban", "guest:12ab"],
    [/no game called chess/, "ban", "user:x", "chess"],
    [/at most 200/, "ban", "user:x", "--reason", "x".repeat(201)],
    [/only with `ban`/, "kick", 1, 1, "--reason", "x"],
  ])
    assert.match((await server.tryAdmin(...words)).stderr, error);
  for (const words of [["user:Ada"], ["user:bob", "teller"], ["user:eve\u001b[2J", "relay"]]) await server.admin("unban", ...words);
  await Promise.all([enter("Ada"), enter("bob")]);
  assert.deepEqual(await server.admin("bans"), []);
});

test("private rooms, codes, passwords and guests survive a restart", async (t) => {
  const first = await serveTeller(t, ["--data", scratch(t)]);
  const hidden = await enterTeller(t, first, { private: true });
  const guarded = await enterTeller(t, first, { password: "sésame" });
  await first.stop();
  const server = await serveAgain(t, first);
  assert.deepEqual((await seated(server, 1)).map(({ code, password }) => [code, password]), [[guarded.code, true]]);
  assert.equal((await fetch(`${server.origin}/api/rooms/${hidden.id}`)).status, 404);
  assert.ok(![hidden.id, guarded.id].includes((await enterTeller(t, server)).id));
  assert.equal((await enterTeller(t, server, { code: hidden.code.toLowerCase() })).id, hidden.id);
  for (const password of [undefined, "sesame"])
    await assert.rejects(enterTeller(t, server, { code: guarded.code, password }), { reason: /password/ });
  assert.equal((await enterTeller(t, server, { code: guarded.code, password: "sésame" })).id, guarded.id);
  assert.equal((await server.admin("players", hidden.id))[0].player, hidden.player);
  await hidden.playsOn();
});
