// nginx in front of a server.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";

import { root } from "../support/server.mjs";
import { scratch, until } from "./stage.mjs";

const NGINX = "/usr/sbin/nginx";
export const needsNginx = { skip: !existsSync(NGINX) && "needs nginx" };

export async function freePort() {
  const listener = createServer().listen(0, "127.0.0.1");
  await once(listener, "listening");
  const { port } = listener.address();
  await new Promise((closed) => listener.close(closed));
  return port;
}

/** With the configuration that is shipped, on free ports of loopback. Gives the origin that reaches
 * the server: without TLS unless `secure`. `redirecting` is the port that stands for 80. */
export async function startNginx(t, server, { secure = false, redirecting } = {}) {
  const prefix = scratch(t);
  redirecting ??= await freePort();
  let port;
  do port = await freePort();
  while (port === redirecting);
  const own = readFileSync(join(root, "deploy/nginx.conf"), "utf8")
    .replace(":7666", `:${server.port}`)
    .replaceAll(/listen \[::\].*/g, "")
    .replace("listen 80", `listen 127.0.0.1:${redirecting}`)
    .replace("listen 443 ssl", `listen 127.0.0.1:${port}${secure ? " ssl" : ""}`)
    .replaceAll("/etc/letsencrypt/live/game.example.com", prefix);
  const key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", "privkey.pem"];
  execFileSync("openssl", ["req", "-x509", ...key, "-subj", "/CN=localhost", "-out", "fullchain.pem"], { cwd: prefix, stdio: "ignore" });
  const folders = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map((name) => `${name}_temp_path ${name};`);
  writeFileSync(
    join(prefix, "nginx.conf"),
    `user root; daemon off; master_process off; pid nginx.pid; events {} http { access_log off; ${folders.join(" ")} ${own} }`,
  );
  const nginx = spawn(NGINX, ["-p", prefix, "-c", "nginx.conf", "-e", "stderr"], { stdio: "ignore" });
  t.after(() => nginx.kill("SIGKILL"));
  // It listens on all its ports before it answers on any.
  await until(() => fetch(`http://127.0.0.1:${redirecting}`, { redirect: "manual" }).catch(() => false));
  return `${secure ? "https" : "http"}://127.0.0.1:${port}`;
}
