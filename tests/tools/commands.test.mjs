// `roomtick new`, `build` and `test`.
import assert from "node:assert/strict";
import * as fs from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { edit, newGame, roomtick, save, scratch, succeed } from "./workshop.mjs";

async function refuses(pattern, folder, ...words) {
  const { status, said } = await roomtick(folder, ...words);
  assert.notEqual(status, 0, said);
  assert.match(said, pattern);
  assert.doesNotMatch(said, /\.mjs:\d/, "a script's stack is no message");
}

for (const template of ["turns", "shared"])
  test(`the ${template} template passes its tests and builds, without a warning`, async () => {
    const folder = await newGame(`Café ${template}-2`, "--template", template);
    assert.match(await succeed(folder, "test"), /^(ok .*\n)+\d passed, 0 failed\n$/);
    assert.match(await succeed(folder, "build"), new RegExp(`^Built cafe_${template}_2\\. .*\n$`));
    assert.ok(fs.existsSync(join(folder, "build/web/main.js")));
  });

test("`new` never overwrites, and leaves nothing when it refuses", async () => {
  const folder = fs.mkdtempSync(join(scratch, "new"));
  save(join(folder, "taken/taken.c"), "mine");
  save(join(folder, "file"), "mine");
  await refuses(/taken is there already/, folder, "new", "taken");
  await refuses(/file is there already/, folder, "new", "file");
  await refuses(/start with a letter/, folder, "new", "3d");
  await refuses(/would hide C's <time\.h>/, folder, "new", "time");
  await refuses(/no template "acton"; choose one of/, folder, "new", "x", "--template=acton");
  assert.deepEqual(fs.readdirSync(folder), ["file", "taken"]);
  assert.deepEqual(fs.readdirSync(join(folder, "taken")), ["taken.c"]);

  save(join(folder, "clone/README.md"), "mine");
  await succeed(join(folder, "clone"), "new", ".");
  assert.equal(fs.readFileSync(join(folder, "clone/README.md"), "utf8"), "mine");
  assert.ok(fs.existsSync(join(folder, "clone/clone.schema")));
});

test("`build` takes Windows files and npm packages, and replaces only its own work", async () => {
  const folder = await newGame("four", "--template", "turns");
  const read = (path) => fs.readFileSync(join(folder, path), "utf8");
  save(join(folder, "node_modules/motto/index.js"), 'export default "Fortune favours";');
  save(join(folder, "web/about.html"), "");
  save(
    join(folder, "web/about.ts"),
    'import motto from "motto"; import * as sdk from "roomtick"; ' +
      'import * as wallet from "roomtick/wallet"; console.log(motto, sdk, wallet);',
  );
  save(join(folder, "web/art/old.txt"), "old");
  save(join(folder, "build/notes.txt"), "mine");
  for (const path of ["four.schema", "four.c", "web/main.ts"])
    save(join(folder, path), `\ufeff${read(path).replaceAll("\n", "\r\n")}`);
  await succeed(scratch, "build", "four");
  assert.match(read("build/web/about.js"), /Fortune favours/);
  assert.equal(read("build/web/art/old.txt"), "old");

  const good = read("build/four.so");
  fs.rmSync(join(folder, "web/art/old.txt"));
  edit(join(folder, "four.c"), "RT_GAME(", "void absent(rt_room *);\nRT_GAME(.close = absent, ");
  await refuses(/undefined symbol: absent/, folder, "build");
  assert.equal(read("build/four.so"), good);
  assert.equal(read("build/web/art/old.txt"), "old");

  edit(join(folder, "four.c"), ".close = absent, ", "");
  await succeed(folder, "build");
  assert.ok(!fs.existsSync(join(folder, "build/web/art/old.txt")));
  assert.equal(read("build/notes.txt"), "mine");

  await refuses(/--out must be neither/, folder, "build", "--out", ".");
  await refuses(/--out must be neither/, folder, "build", "--out", "web/out");
  await refuses(/holds no \.schema file/, folder, "build", "web");
  await refuses(/nowhere is not a folder/, folder, "dev", "nowhere");
});

const failures = [
  ["RT_EXPECT(ada < 0);", /tests\/rules_test\.c:\d+: ada < 0 is false/],
  ["RT_EXPECT_EQUAL(ada + 2, 3);", /ada \+ 2 is 2, not 3/],
  ["RT_EXPECT_NEAR(0.0 / ada, 1, 0.5);", /nan, not within 0\.5 of 1/],
  ['RT_EXPECT_TEXT(rt_test_refusal(room), "no");', /is NULL, not "no"/],
  ["RT_TEST_SEND(room, ada, Drop, .column = 7);", /Drop\.column is outside its type/],
  ["RT_TEST_SEND(room, 1, Drop);", /no person has seat 1/],
  ["rt_test_leave(room, RT_NO_SEAT);", /the room has no seat -1/],
  ["RT_TEST_RECEIVE(room, ada, Disc);", /no message or request Disc/],
  ["rt_test_ticks(room, 1);", /use rt_test_wait/],
  ['RT_TEST_ROOM(.options = "size=1");', /size/],
  ["rt_test_leave(room, ada);", /not deterministic/],
  ["Player_of(room, ada)[2].wins = 1;", /AddressSanitizer: heap-buffer-overflow/],
  ["volatile int most = INT32_MAX; most++;", /signed integer overflow/],
  ["exit(0);", /FAILED/],
];

test("`test` says why each test fails, and goes on to the next", async () => {
  const folder = await newGame("failing", "--template", "turns");
  const leave =
    "static int calls; if (reason == RT_REASON_LEFT) Player_of(room, 1)->wins = ++calls;";
  edit(
    join(folder, "failing.c"),
    "RT_GAME(",
    `static void leave(rt_room *room, rt_seat seat, rt_reason reason) { ${leave} }\n` +
      "RT_GAME(.leave = leave, ",
  );
  const start =
    'rt_room *room = RT_TEST_ROOM(); rt_seat ada = rt_test_join(room, "Ada"); (void)ada;';
  const tests = failures.map(([code], i) => `RT_TEST(case_${i}) { ${start} ${code} }`);
  const head = '#include "failing.h"\n#include <roomtick/testing.h>\n#include <stdlib.h>\n';
  const rest = "RT_TEST(case_good) {}\nRT_TEST(endless) { for (;;); }\n";
  save(join(folder, "tests/rules_test.c"), `${head}${tests.join("\n")}\n${rest}`);

  const { status, said } = await roomtick(folder, "test", "--only", "CASE");
  assert.equal(status, 1);
  assert.match(said, new RegExp(`^ok +case_good\n1 passed, ${failures.length} failed$`, "m"));
  for (const [, pattern] of failures) assert.match(said, pattern);
  await refuses(/has not ended after 1 s/, folder, "test", "--only=endless", "--timeout=1");
});
