// What the tests need to be a user outside the checkout.
import assert from "node:assert/strict";
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { promisify } from "node:util";

import { binary, root, startServer } from "../support/server.mjs";

/** The space in its name is part of each test. */
export const scratch = fs.mkdtempSync(join(tmpdir(), "roomtick user "));
process.on("exit", () => fs.rmSync(scratch, { recursive: true, force: true }));

/** Gives what the command printed, or fails with all of it. */
export async function run([program, ...words], options = {}) {
  const all = { cwd: scratch, maxBuffer: 1 << 26, timeout: 900_000, ...options };
  try {
    return (await promisify(execFile)(program, words, all)).stdout;
  } catch (error) {
    throw new Error(`${error.message}\n${error.stdout}`);
  }
}

/** Starts a program that lasts as long as the test, and waits until it prints `pattern`. */
export async function start(t, [program, ...words], pattern, options = {}) {
  const child = spawn(program, words, { cwd: scratch, stdio: ["ignore", "pipe", "pipe"], ...options });
  const closed = once(child, "close");
  t.after(() => child.kill(options.killSignal) && closed);
  let log = "";
  const found = await new Promise((done, fail) => {
    for (const stream of [child.stdout, child.stderr])
      stream.setEncoding("utf8").on("data", (text) => {
        const match = pattern.exec((log += text));
        if (match) done(match[1]);
      });
    closed.then(() => fail(new Error(`${program} ended:\n${log}`)), fail);
  });
  return { found, child, closed, log: () => log };
}

/** Makes a git repository of the checkout as it is now, and gives its folder. */
export async function publish(parent = scratch) {
  const folder = join(parent, "roomtick.git");
  const git = ["git", "--git-dir", folder, "-c", "user.name=test", "-c", "user.email=test@localhost"];
  await run(["git", "init", "--quiet", "--bare", "--initial-branch=main", folder]);
  await run([...git, "--work-tree", root, "add", "--all"], { cwd: root });
  await run([...git, "--work-tree", root, "commit", "--quiet", "--message", "Publish"]);
  return folder;
}

/** A new folder with one of this folder's projects, and the schema and rules of Dots. */
export function copyProject(name, parent = scratch) {
  const folder = fs.mkdtempSync(join(parent, `my ${name} `));
  fs.cpSync(join(root, "tests/packages", name), folder, { recursive: true });
  for (const file of ["examples/dots/dots.schema", "examples/dots/dots.c"])
    fs.copyFileSync(join(root, file), join(folder, basename(file)));
  return folder;
}

export async function serveDots(t) {
  const folder = copyProject("project");
  await run([binary, "gen", "dots.schema"], { cwd: folder });
  const flags = ["-ffp-contract=off", "-shared", "-fPIC", "-I", join(root, "include")];
  await run(["cc", ...flags, "dots.c", "-o", "dots.so"], { cwd: folder });
  const server = await startServer([join(folder, "dots.so")]);
  t.after(() => server.stop());
  return server;
}

/** Checks what project/client.c printed, and gives the player's id. */
export function assertPlayed(printed) {
  const { player, predicted, ...rest } = JSON.parse(printed);
  assert.deepEqual(rest, { name: "Zoë", udp: 1, desyncs: 0 });
  assert.ok(predicted > 0);
  return player;
}

/** Opens a page that sets `window.room`, and waits until it has. */
export async function openRoom(browser, url, device = {}) {
  const page = await browser.newPage(device);
  const errors = [];
  page.on("pageerror", (error) => errors.push(error.message));
  page.setDefaultTimeout(60_000);
  await page.goto(url);
  await page.waitForFunction(() => window.room).catch((error) => errors.push(error.message));
  assert.deepEqual(errors, []);
  return page;
}
