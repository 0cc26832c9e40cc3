// Ranked Trails in Chromium, from a new wallet to a proof that verifies.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { after, test } from "node:test";

import { follow, isKind, ledgerCommand, Wallet } from "../ledger/wallets.mjs";
import { newTab, startBrowser } from "../support/browser.mjs";
import { binary, startServer } from "../support/server.mjs";

const server = await startServer(["trails", "--workers", 1, "--set", "trails.countdown_s=0"]);
const browser = await startBrowser();
after(() => Promise.all([browser.close(), server.stop()]));

const errors = [];
const page = await newTab(browser, errors, { width: 400, height: 600 });
const sent = [];
page.on("request", (request) => sent.push(`${request.url()} ${request.postData()}`));
page.on("websocket", (socket) => socket.on("framesent", ({ payload }) => sent.push(`${payload}`)));
await page.exposeFunction("noteSent", (text) => void sent.push(text));
await page.addInitScript(() => {
  const { send } = RTCDataChannel.prototype;
  RTCDataChannel.prototype.send = function (bytes) {
    window.noteSent(new TextDecoder().decode(bytes.slice()));
    send.call(this, bytes);
  };
});

const shows = (selector, text) => page.locator(selector, { hasText: text }).waitFor();
const short = ({ address }) => `${address.slice(0, 6)}…${address.slice(-4)}`;
let wallet, phrase;

test("a newcomer creates a wallet, and gets credits from the faucet once", async () => {
  await page.goto(`${server.origin}/games/trails/ranked.html`);
  await page.click("#create");
  phrase = (await page.locator("#phrase li").allTextContents()).join(" ");
  wallet = Wallet.import(phrase);
  await page.click("#noted");
  await shows("#address", short(wallet));
  await shows("#credits", "0 credits");
  assert.ok(await page.isDisabled("#ride"));
  await page.click("#faucet");
  await shows("#credits", "5 credits");
  assert.ok(await page.isDisabled("#faucet"));
});

test("a round costs a credit, and its score links to a proof that verifies", async () => {
  await page.click("#ride");
  await page.waitForFunction(() => window.room.mine("PlayerState")?.sequence > 0);
  while (!(await page.evaluate(() => window.room.mine("PlayerState").exploded)))
    await page.keyboard.press("KeyA", { delay: 60 });
  await page.locator("#booth").waitFor();
  await shows("#credits", "4 credits");
  await shows("#round", "Explodedyes");

  await page.click("#ranks");
  await shows(".rt-board li", short(wallet));
  const score = Number(await page.textContent(".rt-board li b"));
  const link = await page.locator(".rt-board li a").evaluate((a) => a.href);
  const { address } = wallet;
  const { event } = (await follow(server, { address, cursor: 0 }, isKind("score"))).at(-1);
  assert.deepEqual([event.board, event.score], ["ranked", score]);
  await follow(server, { address, cursor: 0 }, (record) => record.event.statements);
  const { stdout } = ledgerCommand(["verify", "-"], await (await fetch(link)).text());
  assert.match(stdout, /lacks no record[^]*players signed [1-9][^]*scores {3}1\n/);
});

test("a mistyped phrase is reported, and an imported wallet has its own credits", async () => {
  const other = Wallet.create();
  await page.click("#address");
  await page.fill("#typed", other.phrase.replace(/^\w+/, "roomtik"));
  await page.click("#import");
  await shows("#fault", "Word 1 of the phrase is mistyped.");
  await page.fill("#typed", other.phrase);
  await page.click("#import");
  await shows("#address", short(other.wallet));
  await shows("#credits", "0 credits");
});

test("no secret left the browser, and plain Trails downloads no wallet", () => {
  assert.deepEqual(errors, []);
  assert.ok(sent.some((text) => text.includes("/api/wallet/sign-in")));
  assert.ok(!sent.some((text) => text.includes(phrase) || text.includes("suiprivkey")));
  const script = (name) => readFileSync(join(dirname(binary), "games/trails/web", name), "utf8");
  assert.ok(script("ranked.js").includes("suiprivkey"));
  assert.ok(!script("main.js").includes("suiprivkey"));
});
