import { chromium } from "playwright-core";

/** The system's headless Chromium. It can reach only loopback, unless `args` say otherwise. */
export function startBrowser(args = []) {
  return chromium.launch({
    executablePath: process.env.CHROMIUM ?? "/usr/bin/chromium-headless-shell",
    args: [
      "--disable-background-networking",
      "--no-proxy-server",
      "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1, EXCLUDE ::1",
      // Only WebGL gets the emulated GPU, which is many times slower than drawing without one.
      "--use-angle=swiftshader",
      "--enable-unsafe-swiftshader",
      "--disable-gpu-compositing",
      "--disable-gpu-rasterization",
      "--disable-accelerated-2d-canvas",
      ...args,
    ],
  });
}

/** Runs in a tab. */
function slowFrames(frameMs) {
  window.frameMs = frameMs;
  window.requestAnimationFrame = (draw) =>
    setTimeout(() => draw(performance.now()), window.frameMs);
  window.cancelAnimationFrame = (handle) => clearTimeout(handle);
}

/** A tab of a new visitor, which draws few pixels, once in `window.frameMs`. What its scripts throw
 * is added to `errors`. The other options are those of Playwright's `newPage`. */
export async function newTab(browser, errors, { width, height, frameMs = 100, ...device }) {
  const viewport = { width, height };
  const page = await browser.newPage({ viewport, deviceScaleFactor: 0.5, ...device });
  page.setDefaultTimeout(120_000);
  page.on("pageerror", (error) => errors.push(error.message));
  await page.addInitScript(slowFrames, frameMs);
  return page;
}

/** Touches a tab that `hasTouch`. Fingers count from 0 as they come down, and lift together. */
export async function fingersOn(page) {
  const session = await page.context().newCDPSession(page);
  const touchPoints = [];
  const tell = (type) => session.send("Input.dispatchTouchEvent", { type, touchPoints });
  return {
    down: (x, y) => (touchPoints.push({ id: touchPoints.length, x, y }), tell("touchStart")),
    move: (id, x, y) => ((touchPoints[id] = { id, x, y }), tell("touchMove")),
    lift: () => (touchPoints.splice(0), tell("touchEnd")),
  };
}
