// What `roomtick build` compiles when it is run again.
import assert from "node:assert/strict";
import * as fs from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { save, scratch, succeed } from "./workshop.mjs";

test("`build` compiles again just what may have changed", async () => {
  const folder = join(scratch, "small");
  const [log, outside] = [join(scratch, "compiled"), join(scratch, "out $ide #1")];
  process.env.CC = join(scratch, "cc");
  process.env.CPATH = outside;
  const noting = 'for word; do case $word in *.c) echo "$word" >> "$COMPILED";; esac; done';
  fs.writeFileSync(process.env.CC, `#!/bin/sh\n${noting}\nexec cc "$@"\n`, { mode: 0o755 });
  process.env.COMPILED = log;
  async function compiled() {
    save(log, "");
    await succeed(folder, "build");
    return fs.readFileSync(log, "utf8").split("\n").filter(Boolean).sort();
  }
  const library = () => fs.readFileSync(join(folder, "build/small.so"), "latin1");

  save(join(folder, "small.schema"), "game small\nseats 1..2\n");
  save(join(folder, "rules.c"), '#include "small.h"\nRT_GAME()\n');
  save(join(folder, "motto.c"), "#include <motto.h>\nconst char motto[] = MOTTO;\n");
  save(join(outside, "motto.h"), '#define MOTTO "first motto"\n');
  assert.deepEqual(await compiled(), ["motto.c", "rules.c"]);
  const first = library();
  fs.rmSync(join(folder, "build"), { recursive: true });
  assert.deepEqual(await compiled(), []);
  assert.equal(library(), first);

  save(join(outside, "motto.h"), '#define MOTTO "other motto"\n');
  assert.deepEqual(await compiled(), ["motto.c"]);
  assert.match(library(), /other motto/);

  process.env.CPPFLAGS = "-DOTHER_FLAGS";
  save(join(folder, "warns.c"), "static int unused;\n");
  save(join(folder, "embeds.c"), '__asm__(".section .rodata\\n.incbin \\"../map.txt\\"\\n.text");\n');
  save(join(scratch, "map.txt"), "first map");
  assert.deepEqual(await compiled(), ["embeds.c", "motto.c", "rules.c", "warns.c"]);
  save(join(scratch, "map.txt"), "other map");
  assert.deepEqual(await compiled(), ["embeds.c", "warns.c"]);
  assert.match(library(), /other map/);

  const kept = join(folder, ".roomtick/objects");
  for (const name of fs.readdirSync(kept)) fs.truncateSync(join(kept, name), fs.statSync(join(kept, name)).size - 9);
  assert.equal((await compiled()).length, 4);
});
