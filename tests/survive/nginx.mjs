// nginx in front of a server.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";

import { root } from "../support/server.mjs";
import { scratch, until } from "./stage.mjs";

const NGINX = "/usr/sbin/nginx";
export const needsNginx = { skip: !existsSync(NGINX) && "needs nginx" };

async function freePort() {
  const listener = createServer().listen(0, "127.0.0.1");
  await once(listener, "listening");
  const { port } = listener.address();
  await new Promise((closed) => listener.close(closed));
  return port;
}

/** With the configuration that the manual shows. */
export async function startNginx(t, server) {
  const prefix = scratch(t);
  const port = await freePort();
  const [, shown] = /```nginx\n([^`]*)```/.exec(readFileSync(join(root, "docs/server.md"), "utf8"));
  const own = shown.replace(":7666", `:${server.port}`).replace(/listen .*;/, `listen 127.0.0.1:${port};`);
  const folders = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map((name) => `${name}_temp_path ${name};`);
  writeFileSync(
    join(prefix, "nginx.conf"),
    `user root; daemon off; master_process off; pid nginx.pid; events {} http { access_log off; ${folders.join(" ")} ${own} }`,
  );
  const nginx = spawn(NGINX, ["-p", prefix, "-c", "nginx.conf", "-e", "stderr"], { stdio: "ignore" });
  t.after(() => nginx.kill("SIGKILL"));
  const origin = `http://127.0.0.1:${port}`;
  await until(() => fetch(`${origin}/healthz`).then(({ ok }) => ok, () => false));
  return origin;
}
