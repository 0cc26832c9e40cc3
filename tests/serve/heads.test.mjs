// The head of a connection's first request, for a page and for the WebSocket.
import assert from "node:assert/strict";
import { once } from "node:events";
import { connect } from "node:net";
import { test } from "node:test";

import { headOf, LAST_WORDS } from "../flood/floods.mjs";
import { serve } from "../survive/stage.mjs";

test("a head has up to 16 KiB, and a longer one is answered with 431", async (t) => {
  const { port } = await serve(t, ["arena", "--workers", 1]);
  async function statusOf(...pieces) {
    const socket = connect(port, "127.0.0.1").setNoDelay();
    const answer = Promise.race([once(socket, "data"), once(socket, "end")]);
    for (const piece of pieces) await new Promise((done) => socket.write(piece, done));
    const [bytes] = await answer;
    socket.destroy();
    return Number(String(bytes).split(" ")[1]);
  }
  for (const [start, usual] of [["GET /healthz HTTP/1.1\r\nHost: x\r\n", 200], [LAST_WORDS["WebSocket, half a head"], 101]])
    for (const name of ["Cookie", "X-Unknown"]) {
      assert.equal(await statusOf(headOf(start, name, 16384)), usual);
      assert.equal(await statusOf(headOf(start, name, 16385)), 431);
      assert.equal(await statusOf(...headOf(start, name, 60000).match(/[^]{1,999}/g)), 431);
      assert.equal(await statusOf(...headOf(start, name, 300)), usual);
    }
  assert.equal(await statusOf(`GET /${"a".repeat(20000)} HTTP/1.1\r\n\r\n`), 431);

  for (const words of ["GET /healthz HTTP/1.1\r\n", "\x16\x03\x01 is how TLS begins"])
    await new Promise((done) => connect(port, "127.0.0.1").on("error", done).on("close", done).end(words).resume());
});
