// The npm package, the script that builds a game, and the example's promises.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import * as fs from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { gzippedBytes, sdkFolder } from "../support/sdk.mjs";
import { binary, root } from "../support/server.mjs";
import { buildEcho, buildGame } from "./games.mjs";

const example = (name) => fs.readFileSync(join(root, "examples/dots", name), "utf8");

test("the SDK and its WebAssembly are under 50 KB gzipped", () => {
  const bytes = gzippedBytes("index.js") + gzippedBytes("roomtick.wasm");
  assert.ok(bytes < 50000, `${bytes} bytes`);
});

test("Dots takes at most 40 lines of C and 15 of TypeScript", () => {
  assert.ok(example("dots.c").trimEnd().split("\n").length <= 40);
  assert.ok(example("web/main.ts").trimEnd().split("\n").length <= 15);
});

const readme = join(root, "README.md");
const marked = /^<!-- examples\/dots\/(\S+) -->\n+```\w*\n([^]*?)^```/gm;
const shown = fs.existsSync(readme) ? [...fs.readFileSync(readme, "utf8").matchAll(marked)] : [];

test("the README shows Dots as it is", { skip: !shown.length && "it does not show Dots" }, () => {
  for (const [, name, code] of shown) assert.equal(code, example(name));
});

const typedUse = `import { connect, type Room } from "roomtick";
import { enter } from "roomtick/kit";
import { Echo, type Ship } from "./web/echo.generated.js";
import { Duel } from "./duel.js";

const room: Room<typeof Echo> = await connect("").join(Echo, { options: { centre: { x: 1 } } });
export const ship: Ship | undefined = (await enter(Echo)).mine("Ship");
export const scores: Map<string, number> = (await room.request("Known", {})).all.scores;
room.onChange("Shot", (shot, fields) => fields.includes("damage") && shot.flown.toFixed());
room.input = { fire: true };
// @ts-expect-error: not an input
room.input = { jump: true };
// @ts-expect-error: only the server sends it
room.send("Hello", { seat: 1 });
// @ts-expect-error: not a number
room.send("Count", { number: "1" });
// @ts-expect-error: not an entity
room.mine("Star");

const server = connect("", { token: async () => "jwt" });
const filter = { mode: "!=solo", players: "<4", round: [">0", "<=3"] } as const;
await server.join(Duel, { filter, role: "hunter", insteadOf: room });
await server.queue(Duel, { role: ["hunter", "runner"], party: { name: "us", size: 2 } });
server.rooms(Duel, ([info]) => info?.options.mode === "teams" && info.state.round.toFixed());
(await server.leaderboard(Duel, "points", { around: room.player })).rows[0]?.score.toFixed();
// @ts-expect-error: not listed
server.rooms(Duel, ([info]) => info?.state.secret);
// @ts-expect-error: not listed
await server.join(Duel, { filter: { secret: 1 } });
// @ts-expect-error: not a mode
await server.join(Duel, { filter: { mode: "duo" } });
// @ts-expect-error: not a role
await server.queue(Duel, { role: "cook" });
// @ts-expect-error: not a leaderboard
await server.leaderboard(Duel, "laps");
`;

test("installed, the package imports by name and its types catch mistakes", async () => {
  const { folder } = await buildEcho();
  fs.cpSync(sdkFolder, join(folder, "node_modules/roomtick"), { recursive: true });
  fs.writeFileSync(join(folder, "package.json"), '{ "type": "module" }');
  fs.writeFileSync(join(folder, "use.ts"), typedUse);
  spawnSync(binary, ["gen", join(root, "tests/web/duel/duel.schema"), "--ts", `${folder}/duel.ts`]);
  const tsc = join(root, "node_modules/typescript/bin/tsc");
  const flags =
    "--strict --noUncheckedIndexedAccess --noEmit --skipDefaultLibCheck --target es2022";
  for (const words of [
    [tsc, ...flags.split(" "), "--module", "node16", "use.ts"],
    ["--input-type=module", "-e", 'import { connect } from "roomtick"'],
  ]) {
    const { status, stdout, stderr } = spawnSync(process.execPath, words, { cwd: folder });
    assert.equal(status, 0, `${stdout}${stderr}`);
  }
});

test("a game that cannot be built is told why", async () => {
  const broken = (name, from, to) =>
    buildGame("examples/dots", { [name]: (text) => text.replace(from, to) });
  await assert.rejects(broken("dots.schema", "int 0..9999", "int"), /dots\.schema:8:\d+: `score`/);
  await assert.rejects(
    broken("dots.c", "* 200", "* rt_dt(NULL)"),
    /undefined symbol: rt_dt[^]*run in browsers too/,
  );
  await assert.rejects(broken("web/main.ts", "roomtick/kit", "./absent"), /Could not resolve/);
});
