// Two nodes on one Redis have one set of challenges and one chain.
import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";

import WebSocket from "ws";

import { ownerOf, startCluster } from "../cluster/cluster.mjs";
import { connect, loadGame } from "../support/sdk.mjs";
import { root } from "../support/server.mjs";
import { follow, ledgerCommand, postSignIn, records } from "./wallets.mjs";
import { signedChallenge, signIn, Wallet } from "./wallets.mjs";

const folder = join(root, "bench/ledger/pointers");
const Pointers = await loadGame(join(folder, "pointers.schema"));

test("a player signs in at one node, plays at another, and is on record at both", async (t) => {
  const { nodes } = await startCluster(t, ["east", "west"].map((it) => [folder, "--region", it]));
  const body = await signedChallenge(nodes[0], Wallet.create().wallet);
  const tries = await Promise.all(nodes.map((node) => postSignIn(node, body)));
  assert.deepEqual(tries.map((it) => it.status).sort(), [200, 403]);

  let closed = 0;
  const following = follow(nodes[0], { cursor: 0 }, ({ event }) => event.kind === "close" && ++closed === 2);
  const play = async (node, place) => {
    const session = await signIn(nodes[1 - place].url, Wallet.create().wallet);
    const joining = connect(node.url, { WebSocket, token: session.token });
    const room = await joining.join(Pointers, { options: { kept: true }, create: "always" });
    const signer = session.sign(room);
    assert.equal(await ownerOf(nodes, room), node);
    await room.despawn(await room.spawn("Pointer", {}));
    signer.flush();
    await room.leave();
  };
  await Promise.all(nodes.map(play));
  assert.deepEqual(await following, await records(nodes[1]));
  const { stdout } = ledgerCommand(["verify", "-"], ledgerCommand(["export", nodes[1].url]).stdout);
  assert.match(stdout, /lacks no record[^]*4 accepted, of which their players signed 4;/);
});
