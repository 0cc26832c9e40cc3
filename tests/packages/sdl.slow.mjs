// The SDL2 example in a real window, in one room with a browser. $SCREENSHOTS is a folder for both.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { test } from "node:test";

import { startBrowser } from "../support/browser.mjs";
import { root, startServer } from "../support/server.mjs";
import { openRoom, run, scratch, start } from "./outside.mjs";

/** Runs in the tab. */
function nativeTrail() {
  const { Rider, Bike } = window.room.entities;
  const seat = Rider.find((rider) => rider.name === "Native")?.owner;
  return Bike.find((bike) => bike.owner === seat && bike.odometer > 0)?.trail;
}

test("a browser sees the turns that are typed into the native window", async (t) => {
  await run(["cmake", "-S", join(root, "examples/trails-sdl"), "-B", "build", "-G", "Ninja"]);
  await run(["cmake", "--build", "build"]);
  const server = await startServer(["trails"]);
  t.after(() => server.stop());
  const browser = await startBrowser();
  t.after(() => browser.close());
  const screen = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "900x720x24"];
  const env = { ...process.env, DISPLAY: `:${(await start(t, screen, /^(\d+)$/m)).found}` };

  const device = { viewport: { width: 900, height: 720 }, reducedMotion: "reduce" };
  const page = await openRoom(browser, `${server.origin}/games/trails/?name=Browser`, device);
  const code = await page.evaluate(() => window.room.code);
  const native = spawn(join(scratch, "build/trails-sdl"), [server.url, "Native", code], {
    env: { ...env, SDL_VIDEODRIVER: "x11", SDL_RENDER_DRIVER: "software" },
    stdio: "inherit",
  });
  const exited = once(native, "exit");
  t.after(() => native.kill("SIGKILL"));
  const type = (...keys) => run(["xdotool", "key", ...keys], { env });
  await run(["xdotool", "search", "--sync", "--name", `room ${code}`, "windowfocus"], { env });

  // A bike may crash before it has turned, and the next one then gets its chance.
  let trail;
  while (!(trail?.length >= 3)) {
    await page.waitForFunction(nativeTrail);
    await type("Left", "d");
    trail = await page.evaluate(nativeTrail);
  }
  const headings = ["north", "east", "south", "west"];
  const [first, second, third] = trail.map((corner) => headings.indexOf(corner.heading));
  assert.deepEqual([(second + 1) % 4, third], [first, first]);

  const folder = process.env.SCREENSHOTS;
  if (folder)
    await Promise.all([
      page.screenshot({ path: join(folder, "browser.png") }),
      run(["xwd", "-root", "-out", join(folder, "native.xwd")], { env }),
    ]);
  await type("Escape");
  assert.deepEqual(await exited, [0, null]);
});
