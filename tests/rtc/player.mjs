// Players of Echo in Chromium, who count aloud and note all that they see.
import assert from "node:assert/strict";

import { startBrowser } from "../support/browser.mjs";
import { buildEcho, numbersTo } from "../web/games.mjs";

const pageScript = `
import { connect } from "roomtick";
import { networkOverlay } from "roomtick/kit";
import { Echo } from "./echo.generated";
Object.assign(window, { connect, networkOverlay, Echo });
`;

export const buildPage = () => buildEcho({ "web/main.ts": () => pageScript });

/** Where a machine has no other network, Chromium needs leave to use loopback. */
export const startWebrtcBrowser = (args = []) =>
  startBrowser(["--allow-loopback-in-peer-connection", ...args]);

async function play({ webrtc, code }) {
  const { connect, Echo } = window;
  const server = connect(location.origin, { webrtc });
  const how = code ? { code } : { create: "always" };
  const room = await server.join(Echo, { ...how, rules: "rules.wasm", resume: false });
  const notes = { sent: 0, heard: [], statuses: [], carriers: [], gapsMs: [] };
  Object.assign(window, { room, notes });
  room.onMessage("Counted", ({ number }) => notes.heard.push(number));
  room.onStatus((status) => notes.statuses.push(status));
  notes.carriers.push({ transport: room.transport, ms: Date.now() });

  // The pump runs for each arrival, so this times updates as they come, and not as they are shown.
  const received = room.pump.received.bind(room.pump);
  let last = { updates: room.stats.updates, ms: performance.now() };
  room.pump.received = (...values) => {
    received(...values);
    const now = { updates: room.stats.updates, ms: performance.now() };
    for (; last.updates < now.updates; last = { updates: last.updates + 1, ms: now.ms })
      notes.gapsMs.push(now.ms - last.ms);
    if (notes.carriers.at(-1).transport !== room.transport)
      notes.carriers.push({ transport: room.transport, ms: Date.now() });
  };
  window.counting = setInterval(() => {
    room.input = { thrust: 1, turn: Math.floor(notes.sent / 20) % 2 };
    room.send("Count", { number: notes.sent++ });
  }, 25);
}

/** Joins a room of its own. */
export async function joinInBrowser(t, browser, origin, options = {}) {
  const context = await browser.newContext();
  const errors = [];
  context.on("weberror", (report) => errors.push(report.error().message));
  t.after(() => context.close());
  const page = await context.newPage();
  await page.goto(`${origin}/games/echo/`);
  await page.waitForFunction(() => window.Echo);
  await page.evaluate(play, options);
  const wait = (condition, value) =>
    page.waitForFunction(condition, value, { polling: 20, timeout: 60000 });
  return {
    page,
    wait,
    notes: () => page.evaluate(() => ({ ...window.notes, ...window.room.stats })),
    on: (transport) => wait((wanted) => window.room.transport === wanted, transport),
    /** Waits until so many more of its messages have come back. */
    async hears(count) {
      const sent = await page.evaluate(() => window.notes.sent);
      await wait((least) => window.notes.heard.length >= least, sent + count);
    },
    /** Stops counting, and checks that each message came back once and in order. */
    async finish() {
      await page.evaluate(() => clearInterval(window.counting));
      await wait(() => window.notes.heard.length >= window.notes.sent);
      const notes = await this.notes();
      assert.deepEqual(notes.heard, numbersTo(notes.sent));
      assert.deepEqual([errors, notes.desyncs], [[], 0]);
      await page.evaluate(() => window.room.leave());
      return notes;
    },
  };
}

export async function metric({ origin }, name) {
  const text = await (await fetch(`${origin}/metrics`)).text();
  return Number(new RegExp(`^roomtick_${name} (\\S+)$`, "m").exec(text)[1]);
}
