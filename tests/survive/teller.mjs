// Players of the game that asks the store and the backend, and the means to get in their way.
import { spawn } from "node:child_process";
import { createHmac } from "node:crypto";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

import WebSocket from "ws";

import { connect } from "../support/sdk.mjs";
import { library, run, schema, scratch, serve, until } from "./stage.mjs";

export const Teller = await schema("teller");
export const serveTeller = (t, args = [], launcher = []) => serve(t, [library("teller"), ...args], launcher);
export const serveAgain = (t, { data, port }, args = []) => serveTeller(t, [...args, "--data", data, "--port", port]);
export const needsSqlite = { skip: (await run("sqlite3", ["-version"])).status !== 0 && "needs the sqlite3 program" };

/** `ask` gives the game's answer, and `told` holds all of them. */
export async function enterTeller(t, { origin }, { token, socket, ...options } = {}) {
  class Socket extends WebSocket {
    constructor(url) {
      super(url, socket);
    }
  }
  const room = await connect(origin, { WebSocket: Socket, token }).join(Teller, options);
  room.closed = new Promise((done) => room.onClose((reason, detail) => done({ reason, detail })));
  t.after(() => void room.leave());
  const waiting = new Map();
  room.told = [];
  room.onMessage("Told", (told) => {
    room.told.push(told);
    waiting.get(told.number)?.(told);
  });
  room.ask = (type, fields) =>
    new Promise((answered, fail) => {
      const number = room.seat * 1e6 + waiting.size;
      waiting.set(number, answered);
      room.send(type, { number, ...fields });
      room.closed.then((why) => fail(new Error(JSON.stringify(why))));
    });
  room.playsOn = () => {
    const { ticks } = room.state;
    return until(() => room.state.ticks > ticks + 3);
  };
  return room;
}

export function fileOf(t, content) {
  const path = join(scratch(t), "file");
  writeFileSync(path, content);
  return path;
}

export const SECRET = "a secret of well over thirty-two bytes";
export const jwtFlags = (t) => ["--jwt-secret", fileOf(t, `\ufeff${SECRET}\r\n`), "--jwt-audience", "teller"];

export function jwt(claims, alg = "HS256", sign = (text) => createHmac("sha256", SECRET).update(text).digest()) {
  const text = [{ alg, typ: "JWT" }, { aud: "teller", exp: Math.floor(Date.now() / 1000) + 600, ...claims }]
    .map((part) => Buffer.from(JSON.stringify(part)).toString("base64url"))
    .join(".");
  return `${text}.${Buffer.from(sign(text)).toString("base64url")}`;
}

export const adminToken = ({ data }) => readFileSync(join(data, "admin.token"), "utf8").split("\n")[1];

/** Takes the database's write lock, and gives a function that lets it go. */
export async function lockDatabase(t, { data }) {
  const shell = spawn("sqlite3", [join(data, "roomtick.db")], { stdio: ["pipe", "pipe", "inherit"] });
  t.after(() => shell.kill("SIGKILL"));
  shell.stdin.write(".timeout 60000\nBEGIN IMMEDIATE;\nSELECT 'locked';\n");
  await once(shell.stdout, "data");
  return () => once(shell.stdin.end() && shell, "close");
}
