// A real server on a free loopback port, with a data folder of its own.
import { spawn } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

export const root = fileURLToPath(new URL("../..", import.meta.url));
export const binary = resolve(process.env.ROOMTICK ?? join(root, "build/roomtick"));

/** Runs `roomtick serve ...args`, through a `launcher` command if one is given. `stop` and `ended`
 * give the exit code, or the signal that ended it, once the workers have gone too. */
export async function startServer(args = [], launcher = []) {
  const data = mkdtempSync(join(tmpdir(), "roomtick-data-"));
  const defaults = [
    ["--port", "0"],
    ["--data", data],
  ].filter(([flag]) => !args.includes(flag));
  const [program, ...words] = [...launcher, binary, "serve", ...defaults.flat(), ...args];
  const child = spawn(program, words.map(String), { stdio: ["ignore", "pipe", "pipe"] });
  const abandon = () => {
    child.kill("SIGKILL");
    rmSync(data, { recursive: true, force: true });
  };
  process.on("exit", abandon);

  let log = "";
  child.on("error", (error) => (log += error.message));
  const ended = new Promise((done) =>
    child.on("close", (code, signal) => {
      process.off("exit", abandon);
      abandon();
      done(code ?? signal);
    }),
  );
  const url = await new Promise((ready, fail) => {
    for (const stream of [child.stdout, child.stderr])
      stream.setEncoding("utf8").on("data", (text) => {
        log += text;
        const found = /serving at (\S+)\s/.exec(log);
        if (found) ready(found[1]);
      });
    ended.then((code) => fail(new Error(`the server ended with ${code}:\n${log}`)));
  });

  const { origin, port } = new URL(url);
  return {
    url,
    origin,
    port: Number(port),
    pid: child.pid,
    data: words[words.indexOf("--data") + 1],
    ended,
    log: () => log,
    stop(signal = "SIGTERM") {
      child.kill(signal);
      return ended;
    },
  };
}

/** The ids of a server's processes, the supervisor's first. */
export const processesOf = ({ pid }) => [pid, ...readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8").split(" ").filter(Boolean).map(Number)];

export const signalAll = (server, name) => processesOf(server).forEach((pid) => process.kill(pid, name));
