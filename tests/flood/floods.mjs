// Floods for a server of the test's own, on this machine. Each has a set size, and ends with its test.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { createHmac } from "node:crypto";
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { connect } from "node:net";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { gzipSync } from "node:zlib";

import { run } from "../serve/program.mjs";
import { binary } from "../support/server.mjs";

export const built = (name) => join(dirname(binary), "tests/flood", name);

async function native(name, args) {
  const { status, stdout, stderr } = await run(built(`flood_${name}`), args);
  assert.equal(status, 0, stderr);
  return JSON.parse(stdout);
}

/** These two take the arguments of the programs in native/. */
export const datagrams = (...args) => native("datagrams", args);
export const visitors = (...args) => native("visitors", args);

/** Visitors of a game, who stay until the test ends. Gives their outcomes. */
export async function residents(t, ...args) {
  const child = spawn(built("flood_visitors"), args.map(String), { stdio: ["pipe", "pipe", "inherit"] });
  t.after(() => child.kill("SIGKILL"));
  return JSON.parse(await once(createInterface(child.stdout), "line"));
}

export const withFiles = (count) => ["prlimit", `--nofile=${count}`];

const upgrade =
  "GET /connect HTTP/1.1\r\nHost: x\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n" +
  "Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n";

/** All that each kind of idle connection ever says. */
export const LAST_WORDS = {
  "TCP, no byte": "",
  "HTTP, half a head": "GET / HTTP/1.1\r\nHost: x\r\n",
  "HTTP, no body": "POST /api/wallet/sign-in HTTP/1.1\r\nHost: x\r\nContent-Length: 100\r\n\r\n",
  "HTTP, kept alive": "GET /healthz HTTP/1.1\r\nHost: x\r\n\r\n",
  "WebSocket, half a head": upgrade,
  "WebSocket, no JOIN": `${upgrade}\r\n`,
};

/** A request's head of just so many bytes, with one long header. */
export const headOf = (start, name, bytes) => `${`${start}${name}: `.padEnd(bytes - 4, "x")}\r\n\r\n`;

/** Opens connections that say this and no more, and never close. `ended` counts those that the
 * server has ended. */
export function idlers(t, port, words, sources = []) {
  const sockets = [];
  const self = {
    ended: 0,
    async open(count, perSecond = Infinity) {
      for (const began = Date.now(); sockets.length < count; await sleep(5))
        for (let burst = 0; burst < 100 && sockets.length < count; burst++) {
          if (sockets.length > ((Date.now() - began + 1) * perSecond) / 1000) break;
          const localAddress = sources[sockets.length % sources.length];
          const socket = connect({ host: "127.0.0.1", port, localAddress, allowHalfOpen: true });
          let hasEnded = false;
          for (const event of ["end", "error"]) socket.on(event, () => hasEnded || ((hasEnded = true), self.ended++));
          sockets.push(socket.resume());
          socket.write(words);
        }
    },
    close: () => sockets.forEach((socket) => socket.destroy()),
  };
  t.after(self.close);
  return self;
}

function connectivityCheck(username, password) {
  let packet = Buffer.from(`000100002112a442${"07".repeat(12)}`, "hex");
  const add = (type, size, make) => {
    const attribute = Buffer.alloc(4 + Math.ceil(size / 4) * 4);
    packet.writeUInt16BE(packet.length - 20 + attribute.length, 2);
    attribute.writeUInt32BE(type * 65536 + size);
    packet = Buffer.concat([packet, attribute.fill(make(packet), 4, 4 + size)]);
  };
  add(0x0006, username.length, () => username);
  add(0x0008, 20, (before) => createHmac("sha1", password).update(before).digest());
  add(0x8028, 4, (before) => {
    const crc = gzipSync(before).subarray(-8, -4).reverse();
    return crc.map((byte, index) => byte ^ "STUN".charCodeAt(index));
  });
  return packet;
}

/** From now on the SDK offers WebRTC, and passes the connectivity check, but never shakes hands.
 * `paths` counts the checks that the server has answered. */
export function offerHalfOpenChannels(t, port) {
  const seen = { paths: 0 };
  const lines = [
    ...["v=0", "o=- 1 2 IN IP4 127.0.0.1", "s=-", "t=0 0", "m=application 9 UDP/DTLS/SCTP webrtc-datachannel"],
    ...["a=ice-ufrag:half", "a=ice-pwd:0123456789abcdefghijkl", "a=setup:actpass", "a=mid:0", "a=sctp-port:5000"],
    `a=fingerprint:sha-256 ${Array(32).fill("AB").join(":")}`,
  ];
  globalThis.RTCPeerConnection = class {
    localDescription = { sdp: `${lines.join("\r\n")}\r\n` };
    createDataChannel = () => ({});
    async setLocalDescription() {}
    async setRemoteDescription({ sdp }) {
      const field = (name) => new RegExp(`a=ice-${name}:(\\S+)`).exec(sdp)[1];
      this.socket = createSocket("udp4").once("message", () => seen.paths++);
      this.socket.unref().send(connectivityCheck(`${field("ufrag")}:half`, field("pwd")), port, "127.0.0.1");
    }
    close = () => this.socket?.close();
  };
  t.after(() => delete globalThis.RTCPeerConnection);
  return seen;
}
