import { chromium } from "playwright-core";

/** The system's Chromium, headless, with software WebGL. It can reach only loopback, unless `args`
 * say otherwise. */
export function startBrowser(args = []) {
  return chromium.launch({
    executablePath: process.env.CHROMIUM ?? "/usr/bin/chromium",
    args: [
      "--disable-background-networking",
      "--no-proxy-server",
      "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1, EXCLUDE ::1",
      "--use-angle=swiftshader",
      "--enable-unsafe-swiftshader",
      ...args,
    ],
  });
}
