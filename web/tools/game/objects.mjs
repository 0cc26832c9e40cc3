// Keeps compiled sources from one command to the next. A kept file is a line of JSON, which says
// what it was made from, and then the object.
import * as fs from "node:fs";
import { join } from "node:path";

import { hashOf, stampOf } from "./folder.mjs";
import { attempt, run } from "./programs.mjs";

/**
 * @typedef {object} Job
 * @property {string} slot A later job with the same one replaces what this one keeps
 * @property {string[]} compiler With its flags
 * @property {string} source
 * @property {string} stamp Of anything else that should have it compiled again
 *
 * @typedef {{ recipe: string, inputs: [path: string, stamp: string][] }} Origin
 */

/** The files that a compiler's rule for make says it read. @param {string} rule */
const readRule = (rule) =>
  (rule.replaceAll("\\\n", " ").match(/(\\ |\S)+/g) ?? [])
    .slice(1)
    .map((word) => word.replace(/\\([ #])|\$(\$)/g, "$1$2"));

/**
 * Gives each file's stamp, unless they cannot vouch for the object: one has changed since the
 * compiler started, or embeds a file or the date, of which the compiler says nothing.
 * @type {(paths: string[], startedMs: number) => Origin["inputs"] | undefined}
 */
function stampInputs(paths, startedMs) {
  const inputs = paths.map((path) => /** @type {[string, string]} */ ([path, stampOf(path)]));
  const isSettled = (/** @type {string} */ path) =>
    fs.statSync(path).ctimeMs < startedMs &&
    !/\.incbin|__DATE__|__TIME__/.test(fs.readFileSync(path, "latin1"));
  return paths.length > 0 && paths.every(isSettled) ? inputs : undefined;
}

export class Objects {
  /** @type {Map<string, Promise<string>>} */
  #versions = new Map();

  /** @param {string} folder */
  constructor(folder) {
    this.folder = folder;
  }

  /** @param {Job} job */
  async #recipeOf({ compiler, source, stamp }) {
    const flagsAt = compiler.findIndex((word) => word.startsWith("-"));
    const asking = [...compiler.slice(0, flagsAt), "--version"];
    const name = asking.join(" ");
    if (!this.#versions.has(name))
      this.#versions.set(
        name,
        attempt(asking).then(({ out }) => out),
      );
    const { CPATH, C_INCLUDE_PATH } = process.env;
    const surroundings = [await this.#versions.get(name), process.cwd(), CPATH, C_INCLUDE_PATH];
    return hashOf(JSON.stringify([compiler, source, stamp, surroundings]));
  }

  /** @type {(kept: string, recipe: string) => Buffer | undefined} */
  #find(kept, recipe) {
    try {
      const bytes = fs.readFileSync(kept);
      const end = bytes.indexOf("\n");
      /** @type {Origin & { size: number }} */
      const origin = JSON.parse(bytes.toString("utf8", 0, end));
      const object = bytes.subarray(end + 1);
      const isFresh = origin.inputs.every(([path, stamp]) => stampOf(path) === stamp);
      return origin.recipe === recipe && origin.size === object.length && isFresh
        ? object
        : undefined;
    } catch {
      return undefined;
    }
  }

  /** @type {(kept: string, recipe: string, object: string, startedMs: number) => void} */
  #keep(kept, recipe, object, startedMs) {
    try {
      const inputs = stampInputs(readRule(fs.readFileSync(`${object}.d`, "utf8")), startedMs);
      if (!inputs) return;
      const bytes = fs.readFileSync(object);
      const draft = `${object}.kept`;
      fs.writeFileSync(draft, `${JSON.stringify({ recipe, inputs, size: bytes.length })}\n`);
      fs.appendFileSync(draft, bytes);
      fs.mkdirSync(this.folder, { recursive: true });
      fs.renameSync(draft, kept);
    } catch {
      // What cannot be kept is compiled again next time.
    }
  }

  /**
   * One with warnings is not kept, so that each command shows them.
   * @type {(job: Job, object: string) => Promise<void>}
   */
  async compile(job, object) {
    const kept = join(this.folder, hashOf(job.slot));
    const recipe = await this.#recipeOf(job);
    const found = this.#find(kept, recipe);
    if (found) return fs.writeFileSync(object, found);
    const listing = ["-MD", "-MT", "object", "-MF", `${object}.d`];
    const startedMs = Date.now();
    const warnings = await run(
      [...job.compiler, ...listing, "-c", job.source, "-o", object],
      `${job.source} does not compile`,
    );
    if (!warnings) this.#keep(kept, recipe, object, startedMs);
  }
}
