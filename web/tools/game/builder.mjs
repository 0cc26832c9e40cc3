// Makes a game's library, WebAssembly and page in a scratch folder. A Builder that is used again
// makes only what has changed, and a new one compiles only that.
import * as fs from "node:fs";
import { basename, join, resolve } from "node:path";

import { filesIn, root, wasmFlags, wasmLinking, wasmShrinking } from "../wasm.mjs";
import { wordsOf } from "./compiler.mjs";
import { digest, findSchema, haveSameBytes, listFolder, pathsLike } from "./folder.mjs";
import { Objects } from "./objects.mjs";
import { Failure, finishAll, hasColour, isOnPath, notInstalled } from "./programs.mjs";
import { run, shortPath } from "./programs.mjs";

/**
 * @typedef {import("./folder.mjs").Listing} Listing
 * @typedef {import("./compiler.mjs").Compiler} Compiler
 *
 * @typedef {object} Survey A game's folder at one moment, with its generated code up to date.
 * @property {string} name
 * @property {string} schema
 * @property {boolean} isPredicted
 * @property {Listing} listing
 *
 * @typedef {Map<string, string>} Products Paths in the finished game, and where their bytes are.
 */

const rules = /^[^/]*\.c$/;
const rulesAndAdapters = /^(dialects\/)?[^/]*\.c$/;
const cPlusPlus = /^[^/]*\.(cpp|cc|cxx|C)$/;
const anySource = /^(?!tests\/|web\/).*\.(c|cpp|cc|cxx)$/i;
export const testSources = /^tests\/[^/]*\.c$/;
/** Rules may include or embed any file but these. */
const notForRules = String.raw`web/|tests/|(dialects/)?[^/]*\.c$`;
const includedByRules = new RegExp(`^(?!${notForRules})`);
const includedByTests = new RegExp(String.raw`^tests/.*(?<!\.c)$|${includedByRules.source}`);
const usedByPage = /^web\/|\.(schema|[cm]?[jt]sx?|json|css)$/i;
const stepHelpers = ["web/wasm/steps.c", "src/base/maths.c", "src/base/text.c", "src/schema/map.c"];

/** A checkout has its own, and an installed Roomtick takes the system's. */
const pinnedEsbuild = join(root, `node_modules/@esbuild/linux-${process.arch}/bin/esbuild`);
const esbuild = fs.existsSync(pinnedEsbuild) ? pinnedEsbuild : "esbuild";

export class Builder {
  /** For each file in the scratch folder, what it was made from. @type {Map<string, string>} */
  #made = new Map();

  /**
   * @param {import("./main.mjs").Call} call
   * @param {{ out?: string, isPageOnly?: boolean }} options
   */
  constructor(call, { out, isPageOnly } = {}) {
    this.call = call;
    this.folder = resolve(call.folder);
    this.out = out;
    findSchema(this.folder, this.list());
    /** What belongs neither to the source nor to the finished game. */
    this.work = isPageOnly && out ? out : join(this.folder, ".roomtick");
    fs.mkdirSync(this.work, { recursive: true });
    this.scratch = fs.mkdtempSync(join(this.work, ".scratch-"));
    process.on("exit", () => fs.rmSync(this.scratch, { recursive: true, force: true }));
    this.include = join(isPageOnly ? this.scratch : this.work, "include");
    fs.mkdirSync(this.include, { recursive: true });
    this.objects = new Objects(join(isPageOnly ? this.scratch : this.work, "objects"));
    if (!isPageOnly) this.#helpEditors();
  }

  list() {
    return listFolder(this.folder, this.out);
  }

  /** A game's compile_flags.txt and tsconfig.json go through these, and so suit any machine. */
  #helpEditors() {
    fs.writeFileSync(join(this.work, ".gitignore"), "*\n");
    for (const [link, target] of [
      [join(this.include, "roomtick"), join(root, "include/roomtick")],
      [join(this.work, "sdk"), join(this.call.home, "web")],
    ]) {
      const draft = join(this.scratch, "link");
      try {
        fs.symlinkSync(target, draft);
        fs.renameSync(draft, link);
      } catch {
        // Some file systems have no links, and the build needs none.
      }
    }
  }

  /**
   * @param {string} name
   * @param {string} sources
   * @param {(path: string) => Promise<unknown>} make
   */
  async #unlessMade(name, sources, make) {
    const path = join(this.scratch, name);
    if (this.#made.get(name) === sources) return path;
    this.#made.delete(name);
    await make(path);
    this.#made.set(name, sources);
    return path;
  }

  /** @returns {Promise<Survey>} */
  async survey(listing = this.list()) {
    const schema = findSchema(this.folder, listing);
    /** @type {(...words: string[]) => Promise<unknown>} */
    const generate = (...words) =>
      run([this.call.program, "gen", shortPath(schema), ...words], "the schema gives no code");
    const fresh = await this.#unlessMade("generated", digest(listing, /\.schema$/i), (path) => {
      fs.rmSync(path, { recursive: true, force: true });
      return generate("--out", path);
    });
    const [header] = filesIn(fresh, /\.h$/);
    const name = basename(header, ".h");
    const module = join(fresh, `${name}.ts`);
    for (const other of filesIn(this.include, /\.h$/))
      if (basename(other) !== `${name}.h`) fs.rmSync(other);

    const places = [["--c", header, join(this.include, `${name}.h`)]];
    // The compiler would prefer a header that `roomtick gen` once left beside the rules.
    if (listing.has(`${name}.h`)) places.push(["--c", header, join(this.folder, `${name}.h`)]);
    if (fs.existsSync(join(this.folder, "web")))
      places.push(["--ts", module, join(this.folder, "web", `${name}.generated.ts`)]);
    const stale = places.filter(([, made, place]) => !haveSameBytes(made, place));
    await finishAll(stale.map(([flag, , place]) => generate(flag, place)));
    const isPredicted = /^ {2}predicted: true,$/m.test(fs.readFileSync(module, "utf8"));
    return { name, schema, isPredicted, listing };
  }

  /**
   * Compiles each source by itself, so that a change to one leaves the others alone.
   * @param {string} name
   * @param {{ compile: string[], link: string[], libraries?: string[], sentence: string }} how
   * @param {[path: string, stamp: string][]} sources
   */
  async #compileAndLink(name, { compile, link, libraries = [], sentence }, sources) {
    const compiler = [...compile, "-I", shortPath(this.include)];
    const objects = await finishAll(
      sources.map(([path, stamp], index) =>
        this.#unlessMade(`${name}.${index}.o`, path + stamp, (object) =>
          this.objects.compile(
            {
              slot: `${this.call.command} ${name} ${path}`,
              compiler,
              source: shortPath(path),
              stamp,
            },
            object,
          ),
        ),
      ),
    );
    return this.#unlessMade(name, JSON.stringify(sources), (path) =>
      run([...link, ...objects, ...libraries, "-lm", "-o", path], sentence),
    );
  }

  /** @type {(survey: Survey, pattern: RegExp, included?: RegExp) => [string, string][]} */
  #stamped({ listing }, pattern, included = includedByRules) {
    const shared = digest(listing, included);
    return pathsLike(listing, pattern).map((path) => [
      join(this.folder, path),
      `${listing.get(path)} ${shared}`,
    ]);
  }

  /** @type {(name: string, compiler: Compiler, sources: [string, string][]) => Promise<string>} */
  #library(name, { command }, sources) {
    const compile = [...command, "-iquote", shortPath(this.folder)];
    const link = [...command, "-shared"];
    const how = { compile, link, libraries: wordsOf("LDLIBS"), sentence: "the rules do not link" };
    return this.#compileAndLink(name, how, sources);
  }

  /**
   * What `roomtick serve` loads: the library, or the schema of a game without rules.
   * @type {(survey: Survey, compiler: Compiler) => Promise<Products>}
   */
  async code(survey, compiler) {
    const sources = this.#stamped(survey, rulesAndAdapters);
    const [stray] = pathsLike(survey.listing, sources.length ? cPlusPlus : anySource);
    if (stray) throw Failure.of(`${stray} is not built: rules are the .c files beside the schema`);
    if (sources.length === 0) return new Map([[`${survey.name}.schema`, survey.schema]]);
    const library = await this.#library("rules.so", compiler, sources);
    await this.#unlessMade("tried", JSON.stringify(sources), () =>
      run([this.call.program, "--try-library", library], "the rules do not load", compiler.env),
    );
    return new Map([[`${survey.name}.so`, library]]);
  }

  /**
   * The rules and their tests, in one library.
   * @type {(survey: Survey, compiler: Compiler) => Promise<string>}
   */
  tests(survey, compiler) {
    const sources = this.#stamped(survey, rules);
    if (sources.length === 0) {
      const path = join(this.scratch, "no_rules.c");
      fs.writeFileSync(path, `#include "${survey.name}.h"\nRT_GAME()\n`);
      sources.push([path, ""]);
    }
    sources.push(...this.#stamped(survey, testSources, includedByTests));
    return this.#library("tests.so", compiler, sources);
  }

  /** @type {(survey: Survey, shrinks: boolean) => Promise<string>} */
  async #steps(survey, shrinks) {
    /** @type {[string, string][]} */
    const helpers = stepHelpers.map((path) => [join(root, path), ""]);
    const how = {
      // The machine's own compiler has given the warnings.
      compile: ["clang", ...wasmFlags, "-O2", "-w", "-DRT_PREDICT", ...wordsOf("CPPFLAGS")],
      link: ["clang", ...wasmFlags, ...wasmLinking],
      sentence: "steer_ and move_ run in browsers too, where there is no room to call",
    };
    const sources = [...helpers, ...this.#stamped(survey, rules)];
    const steps = await this.#compileAndLink("rules.wasm", how, sources).catch((error) => {
      const lacksTools = /unable to execute|cannot open .*\.[ao]\b/.test(error.message);
      const lacksHeaders = !fs.existsSync("/usr/include/wasm32-wasi");
      throw lacksTools || lacksHeaders ? notInstalled("clang") : error;
    });
    if (shrinks && isOnPath("wasm-opt"))
      await run(["wasm-opt", ...wasmShrinking, steps, "-o", steps], "wasm-opt failed");
    return steps;
  }

  /** Changes when an open page has to load again. @param {Survey} survey */
  pageVersion = ({ listing }) => digest(listing, usedByPage);

  /** @type {(survey: Survey, entries: string[], banner?: string) => Promise<string>} */
  #bundle(survey, entries, banner) {
    return this.#unlessMade("page", this.pageVersion(survey), (out) => {
      fs.rmSync(out, { recursive: true, force: true });
      const bundling = ["--bundle", "--format=esm", "--target=es2022", "--sourcemap"];
      return run(
        [
          ...[esbuild, `--outdir=${out}`, ...bundling],
          ...entries.map((entry) => shortPath(join(this.folder, entry))),
          ...[`--alias:roomtick=${join(this.call.home, "web")}`, "--external:/sdk/*"],
          ...["--log-level=warning", `--color=${hasColour}`],
          banner ? `--banner:js=${banner}` : "--minify",
        ],
        "the page does not build",
      );
    });
  }

  /**
   * A `banner` is code that runs first, and marks a build that should be quick and not small.
   * @type {(survey: Survey, banner?: string) => Promise<Products>}
   */
  async page(survey, banner) {
    const { listing } = survey;
    const stems = pathsLike(listing, /^web\/[^/]*\.html$/).map((path) => path.slice(0, -5));
    const entries = [...new Set(["web/main", ...stems])].flatMap(
      (stem) => [`${stem}.ts`, `${stem}.js`].find((path) => listing.has(path)) ?? [],
    );
    const copied = pathsLike(listing, /^web\/.*(?<!\.tsx?)$/);
    const products = new Map(copied.map((path) => [path, join(this.folder, path)]));
    if (entries.length === 0) return products;

    const core = join(this.call.home, "web/roomtick.wasm");
    if (!fs.existsSync(core)) throw Failure.of(`${core} is missing, so no page can be built`);
    const hasSteps = survey.isPredicted && pathsLike(listing, rules).length > 0;
    const [bundle, steps] = await finishAll([
      this.#bundle(survey, entries, banner),
      ...(hasSteps ? [this.#steps(survey, !banner)] : []),
    ]);
    products.set("web/roomtick.wasm", core);
    if (steps) products.set("web/rules.wasm", steps);
    for (const path of filesIn(bundle, /^/)) products.set(`web/${basename(path)}`, path);
    return products;
  }
}
