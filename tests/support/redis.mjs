// A real redis-server on a free loopback port, with a folder of its own.
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";

async function freePort() {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address();
  await once(probe.close(), "close");
  return port;
}

/** Starts a durable Redis. `settings` are those of redis.conf, such as `{ requirepass: "x" }`. */
export async function startRedis(settings = {}) {
  const dir = mkdtempSync(join(tmpdir(), "roomtick-redis-"));
  const wipe = () => rmSync(dir, { recursive: true, force: true });
  let child, ended, port;
  const abandon = () => {
    child.kill("SIGKILL");
    wipe();
  };
  const kill = async () => {
    child.kill("SIGKILL");
    await ended;
  };
  const launch = () => {
    const durable = { save: "", appendonly: "yes", appendfsync: "always" };
    const all = { bind: "127.0.0.1", port, dir, ...durable, ...settings };
    const words = Object.entries(all).flatMap(([name, value]) => [`--${name}`, String(value)]);
    child = spawn("redis-server", words, { stdio: ["ignore", "pipe", "inherit"] });
    let log = "";
    child.on("error", (error) => (log += error.message));
    ended = new Promise((done) => child.on("close", done));
    return new Promise((ready, fail) => {
      child.stdout.setEncoding("utf8").on("data", (text) => {
        if ((log += text).includes("Ready to accept connections")) ready();
      });
      ended.then(() => fail(new Error(`redis-server ended:\n${log}`)));
    });
  };

  process.on("exit", abandon);
  // Another program may take the port first.
  for (let tries = 1; ; tries++) {
    port = await freePort();
    try {
      await launch();
      break;
    } catch (error) {
      if (tries === 5) throw error;
    }
  }

  const password = settings.requirepass;
  return {
    url: `redis://${password ? `:${encodeURIComponent(password)}@` : ""}127.0.0.1:${port}`,
    port,
    /** As kill -9 does. */
    kill,
    pause: () => child.kill("SIGSTOP"),
    resume: () => child.kill("SIGCONT"),
    /** Kills it if it runs, and starts it on the same port. */
    async restart({ empty = false } = {}) {
      await kill();
      if (empty) {
        wipe();
        mkdirSync(dir);
      }
      await launch();
    },
    /** One command's reply, as redis-cli prints it. */
    async command(...words) {
      const env = { ...process.env, REDISCLI_AUTH: password };
      const line = ["-h", "127.0.0.1", "-p", port, ...words].map(String);
      return (await promisify(execFile)("redis-cli", line, { env })).stdout.trimEnd();
    },
    async stop() {
      await kill();
      process.off("exit", abandon);
      wipe();
    },
  };
}
