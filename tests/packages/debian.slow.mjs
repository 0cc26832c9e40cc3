// The .deb and the CMake client in a fresh Debian 12, which cannot see the checkout, as a user who
// is not root. Each step installs only what its part of the manual names.
import assert from "node:assert/strict";
import * as fs from "node:fs";
import { basename, dirname, join } from "node:path";
import { test } from "node:test";

import { startBrowser } from "../support/browser.mjs";
import { binary } from "../support/server.mjs";
import * as outside from "./outside.mjs";

const { assertPlayed, copyProject, openRoom, publish, run, scratch, serveDots } = outside;
const skip = process.getuid() !== 0 && "debootstrap needs root";
const system = join(scratch, "debian");
const home = join(system, "home/ada");

/** Its processes all end with it. */
const within = (user, script) => [
  ...["unshare", "--pid", "--fork", "--kill-child", "--mount-proc", "--root", system],
  ...["env", "-i", "PATH=/usr/sbin:/usr/bin", "DEBIAN_FRONTEND=noninteractive"],
  ...["runuser", "-u", user, "--", "sh", "-ec", `cd; ${script}`],
];
const asRoot = (script) => run(within("root", script));
const asAda = (script) => run(within("ada", script));
const install = (words) => asRoot(`apt-get install -qq ${words}`);
const start = (t, user, script, pattern) =>
  outside.start(t, within(user, script), pattern, { killSignal: "SIGKILL" });

async function enterNewProject() {
  const folder = basename(copyProject("project", home));
  await asRoot("chown -R ada: /home/ada");
  return `cd '${folder}';`;
}

async function assertMatch(browser, url) {
  const pages = [await openRoom(browser, url), await openRoom(browser, url)];
  const seats = [];
  for (const page of pages) {
    await page.keyboard.down("ArrowRight");
    await page.waitForFunction(() => window.room.stats.predictedTicks > 30);
    seats.push(await page.evaluate(() => [window.room.id, window.room.seat, window.room.stats.desyncs]));
  }
  assert.equal(seats[0][0], seats[1][0]);
  assert.notEqual(seats[0][1], seats[1][1]);
  assert.deepEqual([seats[0][2], seats[1][2]], [0, 0]);
  return pages;
}

test("Debian 12", { skip }, async (t) => {
  // debootstrap cannot take a path with a space.
  fs.mkdirSync(system);
  await run(["unshare", "--mount", "sh", "-ec", 'mount --bind "$0" /mnt; debootstrap --variant=minbase bookworm /mnt', system]);
  const deb = fs.readdirSync(dirname(binary)).find((name) => name.endsWith(".deb"));
  assert.ok(deb, "run `make deb` first");
  fs.copyFileSync(join(dirname(binary), deb), join(system, "tmp/roomtick.deb"));
  fs.writeFileSync(join(system, "etc/hosts"), "127.0.0.1 localhost\n");
  await asRoot("apt-get update -qq; useradd --create-home ada");
  const browser = await startBrowser();
  t.after(() => browser.close());

  await t.test("FetchContent builds a client that joins, with only libsodium", async (t) => {
    await install("--no-install-recommends gcc libc6-dev make cmake git libsodium-dev");
    await publish(home);
    const enter = await enterNewProject();
    await asAda(`${enter} cmake -B build -DREPOSITORY=file:///home/ada/roomtick.git; make -j2 -C build`);
    assert.equal(await asAda(`${enter} find build -name 'supervisor.c.o' -o -name '*.so'`), "");
    assertPlayed(await asAda(`${enter} build/client '${(await serveDots(t)).url}'`));
    await asAda("rm -rf ./*");
    await asRoot("apt-get purge -qq --autoremove gcc libc6-dev make cmake git libsodium-dev");
  });

  await t.test("with only its Depends, the service's command serves the games", async (t) => {
    await install("--no-install-recommends /tmp/roomtick.deb");
    const unit = fs.readFileSync(join(system, "lib/systemd/system/roomtick.service"), "utf8");
    const command = `${/^ExecStart=(.*)/m.exec(unit)[1]} --port 0`;
    const { found } = await start(t, /^User=(.*)/m.exec(unit)[1], command, /serving at (http:[^#]+)#/);
    for (const path of ["/healthz", "/sdk/index.js", "/admin"])
      assert.equal((await fetch(new URL(path, found))).status, 200, path);
    const page = await openRoom(browser, new URL("/games/trails/", found).href);
    await page.close();
    assert.ok(fs.existsSync(join(system, "var/lib/roomtick/server.key")));
  });

  await t.test("systemd accepts the unit, and finds it well confined", async () => {
    const unit = join(system, "lib/systemd/system/roomtick.service");
    await run(["systemd-analyze", "security", "--offline=true", "--threshold=20", unit]);
    await install("--no-install-recommends systemd");
    assert.equal(await asRoot("systemd-analyze verify roomtick.service 2>&1"), "");
  });

  await t.test("with its Recommends, a new game is tested, reloaded and played", async (t) => {
    await asRoot("dpkg --remove roomtick");
    await install("/tmp/roomtick.deb");
    await asAda("mkdir 'my games'; cd 'my games'; roomtick new pong; cd pong; roomtick test");
    const script = "cd 'my games/pong'; roomtick dev --port 0";
    const { found } = await start(t, "ada", script, /(http:\S+\/games\/pong\/)\s/);
    const pages = await assertMatch(browser, found);
    await asAda("cd 'my games/pong'; echo 'const int edition = 2;' >> pong.c");
    for (const page of pages) {
      await page.waitForFunction(() => window.room.stats.reloads > 0);
      await page.close();
    }
    await asAda("cd 'my games/pong'; roomtick build");
  });

  const builds = {
    find_package: "cmake -B . >/dev/null; make",
    "pkg-config": `roomtick gen dots.schema
      cc client.c dots.c $(pkg-config --cflags --libs roomtick-client) -o client
      cc server.c dots.c $(pkg-config --cflags --libs roomtick) -o server`,
  };
  for (const [name, script] of Object.entries(builds))
    await t.test(`${name} builds a client, and a server in the user's own main`, async (t) => {
      await install("--no-install-recommends make cmake pkg-config");
      const enter = await enterNewProject();
      await asAda(`${enter} ${script}`);
      const { found } = await start(t, "ada", `${enter} ./server`, /ready at (\S+)\s/);
      assertPlayed(await asAda(`${enter} ./client '${found}'`));
      assert.equal((await fetch(new URL("/sdk/index.js", found))).status, 200);
    });

  await t.test("a purge leaves only the players' data", async () => {
    await asRoot("dpkg --purge roomtick");
    assert.equal(await asRoot("find /usr /etc /var/lib -name '*roomtick*' -prune"), "/var/lib/roomtick\n");
  });
});
