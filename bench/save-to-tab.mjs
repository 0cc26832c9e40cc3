// Times `roomtick dev` from saving a file of the action template to the change in an open tab.
// ROOMTICK names the program; build/roomtick unless given.
import { join } from "node:path";

import { startBrowser } from "../tests/support/browser.mjs";
import { edit, newGame, startDev } from "../tests/tools/workshop.mjs";

const rounds = 10;
const folder = await newGame("timed");
const [rules, schema, script] = ["timed.c", "timed.schema", "web/main.ts"].map((path) =>
  join(folder, path),
);
edit(rules, "while (Gem_count", "State_of(room)->mark = 0;\n    while (Gem_count");
edit(schema, "input {", "state { mark: int 0..99 }\ninput {");
edit(script, "room.onFrame(", "Object.assign(window, { mark: 0 });\nroom.onFrame(");

const dev = await startDev(folder);
const browser = await startBrowser();
const page = await browser.newPage({ viewport: { width: 400, height: 300 } });
await page.goto((await dev.says(/http:\S+(?=\n)/))[0]);
await page.waitForFunction("window.room");

const changes = {
  "a rule": (n) => [rules, `mark = ${n - 1};`, `mark = ${n};`, `room.state.mark === ${n}`],
  "the page": (n) => [script, `mark: ${n - 1} `, `mark: ${n} `, `window.mark === ${n}`],
  "a new field": (n) => [schema, "state { ", `state { new${n}: bool; `, `"new${n}" in room.state`],
};
const whoAndWhere = () => page.evaluate("String([room.id, room.seat, room.mine('Player').id])");
const seat = await whoAndWhere();
for (const [name, change] of Object.entries(changes)) {
  const timesMs = [];
  for (let round = 1; round <= rounds; round++) {
    const [path, from, to, condition] = change(round);
    await page.waitForTimeout(400 + 37 * round);
    const startMs = performance.now();
    edit(path, from, to);
    await page.waitForFunction(`window.room && ${condition}`, null, { polling: 5 });
    timesMs.push(Math.round(performance.now() - startMs));
  }
  timesMs.sort((a, b) => a - b);
  const match = (await whoAndWhere()) === seat ? "kept" : "LOST";
  const [medianMs, mostMs] = [timesMs[rounds / 2], timesMs.at(-1)];
  console.log(`${name}: median ${medianMs} ms, most ${mostMs} ms, match ${match}`);
}
await Promise.all([browser.close(), dev.stop()]);
