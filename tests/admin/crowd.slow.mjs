// The dashboard with thousands of rooms. It prints how long things take, and asserts only sizes.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { startBrowser } from "../support/browser.mjs";
import { scratch, serve, startBots, until } from "../survive/stage.mjs";
import { adminToken } from "../survive/teller.mjs";

const ROOMS = Number(process.env.ROOMS ?? 3000);

test(`${ROOMS} rooms make the dashboard no larger`, async (t) => {
  const schema = join(scratch(t), "cell.schema");
  writeFileSync(schema, "game cell\ntick none\nseats 1..1\n");
  const [server, browser] = await Promise.all([serve(t, [schema]), startBrowser()]);
  t.after(() => browser.close());
  const headers = { authorization: `Bearer ${adminToken(server)}` };
  const post = async (verb, options = {}) =>
    (await fetch(`${server.origin}/admin/api/${verb}`, { method: "POST", headers, body: JSON.stringify(options) })).json();
  startBots(t, server.url, "cell", ROOMS, "udp");
  await until(async () => (await post("games")).rows[0].players === ROOMS);

  for (const [verb, options, rows] of [
    ["rooms", { sort: "-players", count: 50 }, 50],
    ["rooms", { find: "zzzzzzzzzz", count: 50 }, 0],
    ["connections", {}, 200],
    ["games", {}, 1],
  ]) {
    const times = [];
    for (let i = 0; i < 21; i++) {
      const began = performance.now();
      assert.equal((await post(verb, options)).rows.length, rows);
      times.push(performance.now() - began);
    }
    t.diagnostic(`${verb} ${JSON.stringify(options)}: median ${times.sort((a, b) => a - b)[10].toFixed(1)} ms`);
  }
  const slowest = (await post("connections")).rows.map(({ rtt_ms }) => rtt_ms);
  assert.deepEqual(slowest, [...slowest].sort((a, b) => b - a));

  const page = await browser.newPage();
  await page.goto(`${server.origin}/admin/`);
  await page.getByLabel("Admin token").fill(adminToken(server));
  await page.keyboard.press("Enter");
  await page.getByText("this node").waitFor();
  for (const [name, rows] of [["rooms", 50], ["players", 200]]) {
    const tookMs = await page.evaluate(async ([name, rows]) => {
      const began = performance.now();
      location.hash = `#/${name}`;
      while (document.querySelectorAll("tbody tr").length !== rows) await new Promise((go) => setTimeout(go));
      document.body.getBoundingClientRect();
      return performance.now() - began;
    }, [name, rows]);
    await page.getByText(`of ${ROOMS.toLocaleString("en")}`).waitFor();
    t.diagnostic(`the page of ${name} is laid out in ${tookMs.toFixed(0)} ms`);
  }
});
