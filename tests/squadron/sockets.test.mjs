// Dimension clients on real sockets, against `roomtick serve`.
import assert from "node:assert/strict";
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { test } from "node:test";

import { newTab, startBrowser } from "../support/browser.mjs";
import { serve, until } from "../survive/stage.mjs";

const [HI_SERVER, HI_CLIENT, , PING, CREATE, DESTROY, MOVE, UPDATE, EVENT, VALIDATION] =
  Array(10).keys();

async function dial(t, port) {
  const socket = createSocket("udp4");
  socket.connect(port, "127.0.0.1");
  await once(socket, "connect");
  const client = { socket, texts: [], things: new Map(), greeted: false };

  let stamp = 0;
  function send(type, payload = Buffer.alloc(0)) {
    const header = Buffer.alloc(15);
    stamp = Math.max(stamp + 1, Date.now());
    header.writeUInt32LE(15 + payload.length);
    header[4] = type;
    header.writeBigUInt64LE(BigInt(stamp), 5);
    header.writeUInt16LE(payload.length, 13);
    socket.send(Buffer.concat([header, payload]));
  }
  client.say = (text, kind = 1) => send(EVENT, Buffer.from([kind, ...Buffer.from(text)]));
  client.find = (prefab) => [...client.things.values()].find((thing) => thing.prefab === prefab);
  client.heard = (pattern) =>
    until(() => client.texts.map((text) => pattern.exec(text)).find(Boolean));
  client.press = (dx) => {
    const move = Buffer.alloc(20);
    move.writeUInt32LE(client.find("player").id);
    move.writeFloatLE(dx, 12);
    send(MOVE, move);
  };

  function update(text) {
    client.texts.push(text);
    if (text.startsWith("room:")) client.say(`join=${text.slice(-6)}`);
    if (text.startsWith("scene:")) client.things.clear();
  }
  socket.on("message", (packet) => {
    const type = packet[4];
    if (type === PING || type === VALIDATION) return;
    const id = type === HI_CLIENT ? 0 : packet.readUInt32LE(15);
    const thing = client.things.get(id);
    if (type === HI_CLIENT) client.greeted = true;
    if (type === UPDATE) update(packet.toString("utf8", 19));
    if (type === DESTROY) client.things.delete(id);
    if (type === CREATE) client.things.set(id, { id, prefab: packet.toString("utf8", 35), dx: 0 });
    if (type === MOVE && thing) {
      thing.x = packet.readFloatLE(19);
      thing.dx += packet.readFloatLE(27);
    }
    send(VALIDATION, packet.subarray(4, 13));
  });
  const pinger = setInterval(() => send(PING, Buffer.alloc(8)), 500);
  t.after(() => {
    clearInterval(pinger);
    socket.close();
  });
  socket.on("error", () => {}); // the server stops first
  send(HI_SERVER);
  await until(() => client.greeted);
  return client;
}

test("two clients play through a killed worker, and go back to the menu", async (t) => {
  const server = await serve(t, ["squadron", "--dimension", "squadron:0"]);
  const port = Number((await server.logged(/squadron speaks dimension on port (\d+)/))[1]);
  const ada = await dial(t, port);
  const bob = await dial(t, port);
  for (const junk of [Buffer.alloc(3), Buffer.alloc(2000, 15), Buffer.alloc(20, 255)])
    ada.socket.send(junk);

  ada.say("create=pv");
  const [, code] = await ada.heard(/^state:([A-Z0-9]{6}):1$/);
  bob.say(`join=${code}`);
  await ada.heard(/:2$/);
  bob.say("start=N");
  await ada.heard(new RegExp(`^room:127\\.0\\.0\\.1:${port}:${code}$`));
  await until(() => bob.find("ally") && bob.find("floor_0"));

  await until(() => ada.find("player"));
  ada.press(1);
  await until(() => bob.find("ally")?.dx === 1 || bob.find("ally")?.x > 100);
  const [room] = await server.admin("rooms");
  await server.kill(room.worker);
  await until(() => ada.find("player"));
  ada.press(-1);
  await until(() => bob.find("ally")?.dx === 0 && bob.find("ally").x > 100);

  bob.say("end=now");
  await ada.heard(/^scene:gameOver$/);
  assert.equal(ada.find("player"), undefined);
  ada.texts.length = 0;
  ada.say("join=rd");
  await ada.heard(/^state:[A-Z0-9]{6}:1$/);
  const metrics = async () => (await fetch(`${server.origin}/metrics`)).text();
  await until(async () => /roomtick_dialect_dropped_total\S* 3\n/.test(await metrics()));
});

test("a Dimension client flies in a browser's private room", async (t) => {
  const server = await serve(t, ["squadron", "--dimension", "squadron:0"]);
  const port = Number((await server.logged(/squadron speaks dimension on port (\d+)/))[1]);
  const browser = await startBrowser();
  t.after(() => browser.close());
  const errors = [];
  const page = await newTab(browser, errors, { width: 480, height: 640 });
  await page.goto(`${server.origin}/games/squadron/`);
  await page.getByRole("button", { name: "Host a private game" }).click();
  await page.getByRole("heading", { name: "Waiting room" }).waitFor();

  const foreign = await dial(t, port);
  foreign.say(`join=${await page.textContent("#invite")}`);
  await foreign.heard(/^state:[A-Z0-9]{6}:2$/);
  await page.locator("#pilots bdi").nth(1).waitFor();
  foreign.say("start=N");
  await until(() => foreign.find("player") && foreign.find("ally") && foreign.find("floor_0"));
  await page.keyboard.down("ArrowRight");
  await until(() => foreign.find("ally")?.x > 100);
  await until(() => foreign.find("player"));
  foreign.press(1);
  await page.waitForFunction(() => window.room.entities.Ship.every((ship) => ship.x > 100));
  assert.deepEqual(errors, []);
});
