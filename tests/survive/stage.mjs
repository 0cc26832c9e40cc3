// Servers, clients and an operator for the tests of this folder. All end with their test.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";

import WebSocket from "ws";

import { roomtick } from "../serve/program.mjs";
import { connect, loadGame } from "../support/sdk.mjs";
import { binary, root, startServer } from "../support/server.mjs";

export { roomtick, run, scratch } from "../serve/program.mjs";

const built = join(dirname(binary), "tests/survive");
export const library = (name) => join(built, `${name}.so`);
export const schema = (name) => loadGame(join(root, `tests/survive/games/${name}.schema`));
export const Relay = await schema("relay");

/** Gives the first true value of `look`. */
export async function until(look) {
  for (const end = Date.now() + Number(process.env.PATIENCE_MS ?? 60000); Date.now() < end; await sleep(10)) {
    const found = await look();
    if (found) return found;
  }
  throw new Error(`it never happened that ${look}`);
}

/** Two workers unless `args` say otherwise, and a busy machine is not taken for a hang. */
export async function serve(t, args, launcher) {
  const defaults = [
    ["--workers", 2],
    ["--hang", 30000],
  ].filter(([flag]) => !args.includes(flag));
  const server = await startServer([...args, ...defaults.flat()], launcher);
  t.after(() => server.stop("SIGINT"));
  const tryAdmin = (...words) => roomtick("admin", ...words, "--data", server.data);
  const logged = (pattern) =>
    until(() => pattern.exec(server.log())).catch(() => assert.match(server.log(), pattern));
  async function admin(...words) {
    const { status, stdout, stderr } = await tryAdmin(...words, "--json");
    assert.deepEqual({ status, stderr }, { status: 0, stderr: "" }, server.log());
    return JSON.parse(stdout);
  }
  return {
    ...server,
    admin,
    tryAdmin,
    logged,
    room: async (id) => (await admin("rooms")).find((room) => String(room.id) === String(id)),
    async kill(worker) {
      const { pid } = (await admin("workers"))[worker - 1];
      process.kill(pid, "SIGKILL");
      await logged(new RegExp(`process ${pid}\\) was killed`));
    },
  };
}

export async function enter(t, { origin }, game, options) {
  const room = await connect(origin, { WebSocket }).join(game, options);
  room.closed = new Promise((done) => room.onClose((reason, detail) => done({ reason, detail })));
  t.after(() => void room.leave());
  return room;
}

/** A client of the SDK that numbers its messages. `exchange` sends one and checks all so far. */
export async function enterRelay(t, server, options) {
  const room = await enter(t, server, Relay, options);
  const downs = [];
  let sent = 0;
  room.onMessage("Down", (down) => downs.push(down));
  room.post = () => room.send("Up", { number: ++sent });
  room.exchange = async () => {
    room.post();
    await until(() => downs.some(({ echo }) => echo === sent) || room.status === "closed");
    if (room.status === "closed") assert.fail(JSON.stringify(await room.closed) + server.log());
    for (const numbers of [downs.map((down) => down.number), downs.map((down) => down.echo).filter(Boolean)]) {
      assert.deepEqual(numbers, Array.from(numbers, (_, index) => index + 1));
    }
  };
  await room.exchange();
  return room;
}

/** Native clients that do the same all the time: see native/counters.c. */
export async function startCounters(t, url, count, transport = "both") {
  const child = spawn(join(built, "survive_counters"), [url, count, transport], { stdio: ["pipe", "pipe", "inherit"] });
  t.after(() => child.kill("SIGKILL"));
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
  async function settle() {
    child.stdin.write("?");
    return JSON.parse((await lines.next()).value);
  }
  async function exchange() {
    const { outOfOrder, refused, clients } = await settle();
    const harmed = clients.filter((client) => client.closed || client.desyncs || client.rollbacks);
    assert.deepEqual({ outOfOrder, refused, harmed }, { outOfOrder: 0, refused: 0, harmed: [] });
    return clients;
  }
  await exchange();
  return { settle, exchange };
}

/** Gives a function that ends their play, and gives their summary with the exit `status`. */
export function startBots(t, url, game, clients, transport) {
  const args = ["bots", url, "--game", game, "--clients", clients, "--transport", transport, "--seconds", 600, "--json"];
  const child = spawn(binary, args, { stdio: ["ignore", "pipe", "ignore"] });
  t.after(() => child.kill("SIGKILL"));
  const line = once(createInterface(child.stdout), "line");
  const ended = once(child, "close");
  return async () => {
    child.kill("SIGINT");
    return { ...JSON.parse(await line), status: (await ended)[0] };
  };
}

export function seated(server, players) {
  return until(async () => {
    const rooms = await (await fetch(`${server.origin}/api/rooms`)).json();
    return rooms.reduce((sum, room) => sum + room.players, 0) === players && rooms;
  });
}
