// Wallets and the ledger on a real server: the SDK, the native client, HTTP and the command.
import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { after, test } from "node:test";

import { Ed25519Keypair } from "@mysten/sui/keypairs/ed25519";
import { verifyPersonalMessageSignature } from "@mysten/sui/verify";
import { ed25519 } from "@noble/curves/ed25519";
import { blake2b } from "@noble/hashes/blake2";
import WebSocket from "ws";

import { connect, loadGame } from "../support/sdk.mjs";
import { binary, root, startServer } from "../support/server.mjs";
import { follow, isKind, ledgerCommand, page, postSignIn, records } from "./wallets.mjs";
import { signedChallenge, signIn, Wallet } from "./wallets.mjs";

const folder = join(root, "bench/ledger/pointers");
const Pointers = await loadGame(join(folder, "pointers.schema"));
const server = await startServer([folder, "--workers", 1]);
after(() => server.stop());

const vectorsPath = join(root, "../shared/systems/sui-vectors.json");
const skip = !existsSync(vectorsPath) && `${vectorsPath} is absent`;
const phrase = `${"abandon ".repeat(11)}about`;
const utf8 = (text) => new TextEncoder().encode(text);

test("each phrase and key of the vectors gives its address and signatures", { skip }, async () => {
  const { wallets } = JSON.parse(readFileSync(vectorsPath, "utf8"));
  assert.equal(wallets.length, 5);
  for (const { mnemonic, address, exported_key, signatures } of wallets) {
    const wallet = Wallet.import(mnemonic);
    assert.equal(wallet.address, address);
    assert.equal(wallet.exportSecret(), exported_key);
    assert.equal(Wallet.import(exported_key).address, address);
    for (const { message_utf8, signature_base64 } of signatures) {
      const { signature } = await wallet.signPersonalMessage(utf8(message_utf8));
      assert.equal(signature, signature_base64);
    }
  }
});

test("a new wallet is the one that Sui's own SDK makes of its phrase", async () => {
  const { wallet, phrase } = Wallet.create();
  assert.equal(Ed25519Keypair.deriveKeypair(phrase).toSuiAddress(), wallet.address);
  const { signature } = await wallet.signPersonalMessage(utf8("hello"));
  await verifyPersonalMessageSignature(utf8("hello"), signature, { address: wallet.address });
});

test("a phrase is read as people paste it, and a mistyped one is reported as such", () => {
  const wallet = Wallet.import(phrase);
  const numbered = phrase.split(" ").map((word, i) => `${i + 1}.\t${word}`);
  const pasted = [`\ufeff ${phrase.toUpperCase()}\r\n`, numbered.join("\r\n"), numbered.join(", ")];
  for (const text of [...pasted, ` ${wallet.exportSecret().toUpperCase()}\n`])
    assert.equal(Wallet.import(text).address, wallet.address);
  for (const [text, message] of [
    [phrase.replace("about", "abuot"), /word 12 of the phrase is mistyped/],
    [phrase.replace("about", "above"), /a word is wrong or out of order/],
    [phrase.replace(" about", ""), /this has 11/],
    ["", /this has 0/],
    [wallet.exportSecret().replace("1q", "1p"), /secret key is mistyped/],
  ])
    assert.throws(() => Wallet.import(text), { reason: "invalid", message });
});

test("a message signed by @mysten/sui signs in", async () => {
  const keypair = new Ed25519Keypair();
  const { token } = await signIn(server.url, keypair);
  const room = await connect(server.url, { WebSocket, token }).join(Pointers);
  assert.equal(room.player, `sui:${keypair.toSuiAddress()}`);
  await room.leave();
});

test("a reused challenge and a key of another address are refused and counted", async () => {
  const wallet = Wallet.import(phrase);
  const body = await signedChallenge(server, wallet);
  const tries = await Promise.all([1, 2, 3].map(() => postSignIn(server, body)));
  assert.deepEqual(tries.map((it) => it.status).sort(), [200, 403, 403]);
  assert.match(tries.find((it) => it.error).error, /has been used/);
  const borrowed = await signedChallenge(server, new Ed25519Keypair(), wallet.address);
  assert.match((await postSignIn(server, borrowed)).error, /not that of the address/);
  for (const junk of ["", "[]", '{"message":1}'])
    assert.equal((await postSignIn(server, junk)).status, 400);

  const metrics = await (await fetch(`${server.origin}/metrics`)).text();
  for (const [outcome, count] of Object.entries({ reused_challenge: 2, wrong_address: 1, malformed: 3 }))
    assert.ok(metrics.includes(`wallet_sign_ins_total{outcome="${outcome}"} ${count}\n`), outcome);
});

const players = join(dirname(binary), "bench/ledger_players");

test("neither client signs for a server that lacks the URL's key", async () => {
  const url = `${server.origin}#key=${"A".repeat(43)}`;
  const wallet = Wallet.import(phrase);
  await assert.rejects(signIn(url, wallet), { reason: "unauthorized" });
  const { stderr } = spawnSync(players, [url, "pointers", "", wallet.exportSecret()]);
  assert.match(String(stderr), /does not have the key/);
});

const [ada, bob] = [Wallet.create().wallet, Wallet.create().wallet];
const hasStatement = ({ event }) => !!event.statements;
let roomId;

test("a native client and the SDK play, and the feed gives what the pages do", async (t) => {
  const following = follow(server, { cursor: 0 }, isKind("close"));
  const native = spawn(players, [server.url, "pointers", "kept=true", ada.exportSecret()]);
  t.after(() => native.kill());
  await once(native.stdout, "data");
  const session = await signIn(server.url, bob);
  const joining = connect(server.url, { WebSocket, token: session.token });
  const room = await joining.join(Pointers, { options: { kept: true } });
  const signer = session.sign(room);
  roomId = room.id;
  const pointer = await room.spawn("Pointer", {});
  const stop = room.onFrame(() => (pointer.x = (pointer.x + 1) % 512));
  for (const { address } of [ada, bob]) await follow(server, { address }, hasStatement);
  stop();
  await room.despawn(pointer);
  signer.flush();
  await room.leave();
  native.stdin.end();
  assert.deepEqual(await once(native, "exit"), [0, null]);

  const live = await following;
  assert.deepEqual(live.map(({ index }) => index), live.map((_, i) => i + 1));
  for (const limit of [1, 3, 1000]) assert.deepEqual(await records(server, { limit }), live);
  const resumed = await follow(server, { cursor: 0 }, isKind("close"), { "last-event-id": "2" });
  assert.deepEqual(resumed, live.slice(2));
});

test("pages are filtered by game, room and address, and wrong arguments are named", async () => {
  const all = await records(server);
  const bobs = all.filter(({ event }) => event.player === `sui:${bob.address}`);
  assert.ok(bobs.length > 1 && bobs.length < all.length);
  const filter = { game: "Pointers", room: roomId, address: bob.address.toUpperCase(), limit: 1 };
  assert.deepEqual(await records(server, filter), bobs);
  assert.deepEqual(await records(server, { room: roomId, cursor: "", limit: "" }), all);
  for (const other of [{ game: "chess" }, { room: 1 }, { player: "guest:1" }])
    assert.deepEqual(await records(server, other), []);
  const wrong = { cursor: ["x", -1, 1e9], limit: [0, 1001], room: [0], address: ["0x12"] };
  for (const [name, values] of Object.entries(wrong))
    for (const value of values)
      assert.match((await page(server, { [name]: value })).error, new RegExp(`^\`${name}\``));
});

test("a record can be checked from the manual's description alone", async () => {
  const bytes = (text) => Buffer.from(text, "base64url");
  const sorted = (_, value) =>
    value?.constructor === Object ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value;
  let previous = Buffer.alloc(32);
  for (const { index, event, key, signature } of await records(server)) {
    const place = Buffer.from(BigUint64Array.of(BigInt(index)).buffer);
    const parts = [utf8("roomtick record 1"), place, previous, utf8(JSON.stringify(event, sorted))];
    previous = blake2b(Buffer.concat(parts), { dkLen: 32 });
    assert.ok(ed25519.verify(bytes(signature), previous, bytes(key)));
  }
});

test("an export verifies offline, and one with a fault fails at that record", async () => {
  const { stdout: text } = ledgerCommand(["export", server.url]);
  const { key } = await page(server);
  const { stdout } = ledgerCommand(["verify", "-", `--key=${key}`], text);
  assert.match(stdout, /is genuine, and lacks no record/);
  const [, accepted, signed] = /(\d+) accepted, of which their players signed (\d+)/.exec(stdout);
  // The native client sends a last write as it leaves, when it can sign no more.
  assert.ok(signed > 2 && accepted - signed <= 1, stdout);
  const pretty = JSON.stringify(await page(server, { address: ada.address }), null, "\t");
  assert.equal(ledgerCommand(["verify", "-"], pretty.replaceAll("\n", "\r\n")).status, 0);

  const [first, second, third, ...rest] = text.split("\n");
  for (const [lines, fault] of [
    [[first, second.replace('"tick":', '"tick":1'), third], /record 2 was changed/],
    [[first, third], /record 2 is missing/],
    [[first, third, second], /record 2 is out of place/],
  ]) {
    const { status, stderr } = ledgerCommand(["verify", "-"], [...lines, ...rest].join("\n"));
    assert.equal(status, 1);
    assert.match(stderr, fault);
  }
  assert.match(ledgerCommand(["export", server.url, "--room", "x"]).stderr, /`room` is a room's id/);
});
