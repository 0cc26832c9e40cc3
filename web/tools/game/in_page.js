// Runs ahead of a game's page under `roomtick dev`. It shows what has gone wrong, and loads the
// page again when that has changed. The page's own code waits until the server is ready for it.
const loaded = new URL(import.meta.url).search.slice(1);
const source = new URL("roomtick-dev.json", import.meta.url);
const askEveryMs = 250;

// In a shadow root, the page's styles do not reach it.
const panel = Object.assign(document.createElement("div"), { id: "roomtick-dev" });
const shadow = panel.attachShadow({ mode: "open" });
shadow.innerHTML = `<style>
  section { all: initial; display: block; position: fixed; z-index: 2147483647; overflow: auto;
    inset: 16px 16px auto; max-width: 60rem; max-height: 45vh; margin: auto; padding: 14px 20px;
    color: #f3e8ea; background: #1c1016f5; border-left: 4px solid #ff5d73; border-radius: 8px;
    box-shadow: 0 8px 40px #000a; font: 14px/1.5 system-ui, sans-serif }
  b { color: #ff8a9a }
  pre { margin: 8px 0 0; font: 13px/1.45 ui-monospace, monospace; white-space: pre-wrap }
  button { float: right; color: inherit; background: none; border: 0; cursor: pointer }
</style><section role="alert"><button>Hide</button><b></b><pre></pre></section>`;
const [hide, title, details] = shadow.querySelectorAll("button, b, pre");
hide.addEventListener("click", () => panel.remove());

/** @type {(headline: string, text: string) => void} */
function show(headline, text) {
  if (details.textContent === text) return;
  title.textContent = headline;
  details.textContent = text;
  if (text) document.documentElement.append(panel);
  else panel.remove();
}

/** @type {() => Promise<import("./dev.mjs").Status | undefined>} */
const ask = () =>
  fetch(source, { cache: "no-store" })
    .then((answer) => answer.json())
    .catch(() => undefined);

/** @param {(value?: unknown) => void} letPageRun */
async function follow(letPageRun) {
  
  for (let hadFault = false; ; ) {
    const status = await ask();
    if (status) {
      if (status.page !== loaded && mayReloadFor(status.page)) return location.reload();
      // The fault may have closed the room, which the mended rules then cannot enter.
      const room = Reflect.get(window, "room");
      if (hadFault && !status.fault && room?.status === "closed") return location.reload();
      hadFault = !!status.fault;
      if (status.error) show("The build failed. The last good one is running.", status.error);
      else show("The rules have a fault.", status.fault);
      if (!status.isRestarting) letPageRun();
    }
    await new Promise((wake) => setTimeout(wake, status ? askEveryMs : 4 * askEveryMs));
  }
}

/**
 * Once for each version: files are in place before the status names them, so a page may be ahead.
 * @param {string} page
 */
function mayReloadFor(page) {
  const isNew = sessionStorage.getItem("roomtick dev") !== page;
  sessionStorage.setItem("roomtick dev", page);
  return isNew;
}

await new Promise(follow);
export {};
