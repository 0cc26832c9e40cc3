// The server that `roomtick dev` keeps running.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:net";
import { createInterface } from "node:readline";

import { attempt, Failure } from "./programs.mjs";

const usualPort = 7666;

/** The usual port may belong to an installed server, or to another game. @param {string} host */
async function freePort(host) {
  for (let port = usualPort; port < usualPort + 20; port++) {
    const probe = createServer().listen(port, host);
    const isFree = await once(probe, "listening").catch(() => false);
    if (isFree) return new Promise((closed) => probe.close(() => closed(port)));
  }
  return 0;
}

export class DevServer {
  /** @type {import("node:child_process").ChildProcess | undefined} */
  #child;
  /** @type {string | undefined} */
  #port;
  /** Its last start's. */
  origin = "";
  /** Then a flag or the machine is at fault, and no save will help. */
  hasOnlyFailed = false;

  /**
   * @param {import("./main.mjs").Call} call
   * @param {{ data: string, env: NodeJS.ProcessEnv, onLine: (line: string) => void }} options
   */
  constructor(call, options) {
    this.call = call;
    this.options = options;
    this.#port = call.flags["--port"]?.[0];
  }

  get isRunning() {
    return !!this.#child;
  }

  /** @param {string} code */
  async start(code) {
    const { flags, program } = this.call;
    const { data, env, onLine } = this.options;
    this.#port ??= String(await freePort(flags["--host"]?.[0] ?? "127.0.0.1"));
    const passed = ["--host", "--config", "--set"].flatMap((flag) =>
      (flags[flag] ?? []).map((value) => `${flag}=${value}`),
    );
    const own = [`--port=${this.#port}`, `--data=${data}`, "--workers=1", "--check-determinism"];
    // In a group of its own, as a second SIGINT from the terminal would cut its stop short.
    const child = spawn(program, ["--serve-for-dev", code, ...own, ...passed], {
      stdio: ["ignore", "pipe", "pipe"],
      detached: true,
      env,
    });
    this.#child = child;
    let log = "";
    let hasStarted = false;
    createInterface({ input: child.stderr }).on("line", (line) => {
      if (hasStarted) onLine(line);
      else log += `${line}\n`;
    });
    const url = await new Promise((ready, fail) => {
      createInterface({ input: child.stdout }).on("line", (line) => {
        const found = /serving at (\S+)/.exec(line);
        if (found) ready(new URL(found[1]));
      });
      child.on("error", fail).on("close", () => {
        if (this.#child === child && hasStarted) onLine("the server has ended; a save starts it");
        this.#child = undefined;
        this.hasOnlyFailed = !this.origin;
        fail(Failure.of("the server does not start", log));
      });
    });
    hasStarted = true;
    log.split("\n").slice(0, -1).forEach(onLine);
    this.origin = url.origin;
    this.#port = url.port;
  }

  /** SIGTERM keeps the rooms for the next start. @param {"SIGINT" | "SIGTERM"} signal */
  async stop(signal) {
    const child = this.#child;
    this.#child = undefined;
    if (child?.kill(signal)) await once(child, "close");
  }

  /** Gives why a room did not take the code, if one did not. @param {string} code */
  async reload(code) {
    const words = ["admin", "reload", code, `--data=${this.options.data}`, "--json"];
    const { ok, out, log } = await attempt([this.call.program, ...words]);
    if (!ok) throw Failure.of("the server did not take the new build", log);
    /** @type {{ note?: string }[]} */
    const rooms = JSON.parse(out);
    return rooms.find(({ note }) => note)?.note?.replace(/^finishes on the old code: /, "");
  }
}
