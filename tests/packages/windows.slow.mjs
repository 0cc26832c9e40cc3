// The client for Windows, cross-compiled, and run under Wine against a real server.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { createSocket } from "node:dgram";
import { once } from "node:events";
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";

import { binary, root } from "../support/server.mjs";
import { assertPlayed, copyProject, publish, run, scratch, serveDots } from "./outside.mjs";

const given = process.env.WINDOWS_SODIUM;
const skip =
  !given &&
  spawnSync("micromamba", ["--version"]).error &&
  "libsodium for Windows comes from micromamba, or from the folder in $WINDOWS_SODIUM";

async function fetchSodium() {
  const folder = join(scratch, "sodium");
  const from = ["--channel", "conda-forge", "--platform", "win-64", "--no-deps"];
  await run(["micromamba", "create", "--yes", "--prefix", folder, ...from, "libsodium"]);
  return join(folder, "Library");
}

test("Windows", { skip }, async (t) => {
  const sodium = given ?? (await fetchSodium());
  const cwd = copyProject("project");
  await run(
    [
      ...["cmake", "-B", "build", "-G", "Ninja", "--toolchain", join(root, "cmake/mingw-w64.cmake")],
      ...[`-DREPOSITORY=${await publish()}`, `-DCMAKE_PREFIX_PATH=${sodium}`, "-DROOMTICK_WERROR=ON"],
      `-DROOMTICK_GENERATOR=${join(dirname(binary), "roomtick-gen")}`,
    ],
    { cwd },
  );
  await run(["cmake", "--build", "build"], { cwd });

  const env = {
    ...process.env,
    WINEPREFIX: join(scratch, "wine"),
    WINEPATH: join(sodium, "bin"),
    WINEDEBUG: "-all",
    WINEDLLOVERRIDES: "mscoree,mshtml=",
  };
  const wine = (...words) => run(["wine", ...words], { cwd, env });
  t.after(() => run(["wineserver", "--wait"], { env }));

  await t.test("the client plays, and is the same guest the next time", async (t) => {
    const { url } = await serveDots(t);
    const player = assertPlayed(await wine("build/client.exe", url, "token"));
    assert.equal(assertPlayed(await wine("build/client.exe", url, "token")), player);
  });

  await t.test("it says when nothing listens", async () => {
    const socket = createSocket("udp4").bind(0, "127.0.0.1");
    await once(socket, "listening");
    const { port } = socket.address();
    socket.close();
    await assert.rejects(wine("build/client.exe", `127.0.0.1:${port}`), /unreachable: /);
  });

  await t.test("its generator writes the same header, also over an older one", async () => {
    const out = `Z:${cwd}/new/folder`;
    const generate = () => wine("build/_deps/roomtick-build/roomtick-gen.exe", "dots.schema", "--out", out);
    const header = join(cwd, "new/folder/dots.h");
    await generate();
    fs.appendFileSync(header, "older");
    await generate();
    assert.deepEqual(fs.readFileSync(header), fs.readFileSync(join(cwd, "build/generated/dots.h")));
  });
});
