// roomtick dev
import { appendFileSync, readFileSync, writeFileSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { stripVTControlCharacters } from "node:util";

import { Builder } from "./builder.mjs";
import { plainCompiler, sanitizingCompiler } from "./compiler.mjs";
import { DevServer } from "./dev_server.mjs";
import { Failure, finishAll } from "./programs.mjs";
import { Publisher } from "./publisher.mjs";
import { Watcher } from "./watcher.mjs";

/**
 * @typedef {object} Status What in_page.js asks for, several times a second.
 * @property {string} page The version that should be open
 * @property {string} game
 * @property {boolean} isRestarting Pages give up their connections, and wait
 * @property {string} error Of the last build
 * @property {string} fault Of the running rules
 */

const inPage = fileURLToPath(new URL("in_page.js", import.meta.url));
const faultLine =
  /runtime error: |ERROR: AddressSanitizer|` (crashed|did not return)|not deterministic|clamped/;
const mostFaultCharacters = 4000;
/** A tab in the background looks at the status once a second. */
const pagesNoticeMs = 1500;

class Session {
  /** @type {Status} */
  #status = { page: "", game: "", isRestarting: false, error: "", fault: "" };
  #hasUnloadedCode = false;
  #isStopping = false;

  /**
   * @param {import("./main.mjs").Call} call
   * @param {import("./compiler.mjs").Compiler} compiler
   */
  constructor(call, compiler) {
    this.compiler = compiler;
    this.builder = new Builder(call);
    this.publisher = new Publisher(join(this.builder.work, "dev"));
    const data = resolve(call.flags["--data"]?.[0] ?? join(this.builder.work, "data"));
    const onLine = (/** @type {string} */ line) => this.#takeLogLine(line);
    this.server = new DevServer(call, { data, env: compiler.env, onLine });
  }

  /** @param {Partial<Status>} change */
  #tellPages(change) {
    Object.assign(this.#status, change);
    this.publisher.write("web/roomtick-dev.json", JSON.stringify(this.#status));
  }

  /** @param {string} line */
  #takeLogLine(line) {
    // The library that a fault's replay holds needs the sanitizers too.
    const { LD_PRELOAD } = this.compiler.env;
    console.error(LD_PRELOAD ? line.replace(/(?<=gdb: )/, `LD_PRELOAD=${LD_PRELOAD} `) : line);
    const plain = line
      .replace(/^==\d+==ERROR: | on (unknown )?address .*|0x[\da-f]+ /g, "")
      .replace(`${this.builder.folder}/`, "");
    const isInTheRules = /^\s+#\d+ /.test(line) && line.includes(this.builder.folder);
    const { fault } = this.#status;
    const isNew = !fault.includes(plain) && fault.length < mostFaultCharacters;
    if (isNew && (isInTheRules || faultLine.test(line)))
      this.#tellPages({ fault: `${fault}${plain}\n` });
  }

  /** A start carries rooms over changes that would break the pages which are connected. */
  async #restart(/** @type {string} */ code, /** @type {string} */ page) {
    this.#tellPages({ page, isRestarting: true });
    await sleep(pagesNoticeMs);
    await this.server.stop("SIGTERM");
    if (!this.#isStopping) await this.server.start(code);
  }

  /** @type {(code: string, game: string, page: string) => Promise<void>} */
  async #load(code, game, page) {
    const isAnotherGame = game !== this.#status.game;
    if (this.server.isRunning && !isAnotherGame) {
      const obstacle = this.#hasUnloadedCode && (await this.server.reload(code));
      if (obstacle) {
        console.log(`Restarting the server: ${obstacle}`);
        await this.#restart(code, page);
      }
    } else {
      await this.server.stop("SIGINT");
      this.#tellPages({ page, game, error: "" });
      await this.server.start(code);
      console.log(`\n  Play ${game} at ${this.server.origin}/games/${game}/\n`);
    }
    this.#hasUnloadedCode = false;
  }

  /**
   * For a page whose code is all in its HTML. One that imports the script too runs it once.
   * @type {(page: import("./builder.mjs").Products, script: string) => void}
   */
  #addToHtml(page, script) {
    for (const [name, source] of page) {
      if (!/^web\/[^/]*\.html$/.test(name)) continue;
      const copy = join(this.builder.scratch, basename(name));
      writeFileSync(copy, readFileSync(source));
      appendFileSync(copy, `<script type="module" src="${script}"></script>\n`);
      page.set(name, copy);
    }
  }

  /** @param {import("./folder.mjs").Listing} listing */
  async #update(listing) {
    const startMs = performance.now();
    const { builder, publisher } = this;
    const survey = await builder.survey(listing);
    // A tab that is left over from an earlier run has lost its room, and starts afresh.
    const version = `${builder.pageVersion(survey)}-${Math.round(performance.timeOrigin)}`;
    const script = `./roomtick-dev.js?${version}`;
    const [code, page] = await finishAll([
      builder.code(survey, this.compiler),
      builder.page(survey, `import "${script}";`),
    ]);
    this.#addToHtml(page, script);
    const [codeName] = code.keys();
    // Pages fetch the new steps as soon as their room has the new rules, so those come first.
    const changed = publisher.publish(new Map([["web/roomtick-dev.js", inPage], ...page, ...code]));
    this.#hasUnloadedCode ||= changed.includes(codeName);
    if (this.#hasUnloadedCode) this.#tellPages({ fault: "" });
    const news = [this.#hasUnloadedCode && "rules", version !== this.#status.page && "page"];
    const wasRunning = this.server.isRunning;
    await this.#load(join(publisher.out, codeName), survey.name, version);
    const hadError = this.#status.error;
    this.#tellPages({ page: version, isRestarting: false, error: "" });
    const what = news.filter(Boolean).join(" and ");
    const tookMs = Math.round(performance.now() - startMs);
    if (!wasRunning) console.log("Save a file to see the change. Ctrl-C stops.");
    else if (what) console.log(`Reloaded the ${what} in ${tookMs} ms`);
    else if (hadError) console.log("It builds again, as it was.");
  }

  /** @param {Failure} failure */
  #report({ message }) {
    const { isRunning } = this.server;
    const next = isRunning ? "The last good build keeps running." : "Waiting for a save.";
    console.error(`${message}\n${next}`);
    this.#tellPages({ error: stripVTControlCharacters(message) });
  }

  async watch() {
    const watcher = new Watcher(this.builder.folder, () => this.builder.list());
    while (!this.#isStopping) {
      const listing = await watcher.nextChange();
      try {
        await this.#update(listing ?? this.builder.list());
      } catch (error) {
        const failure = Failure.from(error);
        if (this.#isStopping || watcher.hasChangedAgain()) continue;
        if (this.server.hasOnlyFailed) throw failure;
        this.#report(failure);
      }
    }
  }

  async stop() {
    this.#isStopping = true;
    await this.server.stop("SIGINT");
    process.exit(0);
  }
}

/** @param {import("./main.mjs").Call} call */
export default async function dev(call) {
  const compiler = call.flags["--no-sanitizers"] ? plainCompiler : await sanitizingCompiler(false);
  const session = new Session(call, compiler);
  for (const signal of ["SIGHUP", "SIGINT", "SIGTERM"]) process.on(signal, () => session.stop());
  await session.watch();
}
