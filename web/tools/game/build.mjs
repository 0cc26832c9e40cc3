// roomtick build
import * as fs from "node:fs";
import { basename, dirname, join, resolve } from "node:path";

import { Builder } from "./builder.mjs";
import { plainCompiler } from "./compiler.mjs";
import { Failure, finishAll, quoted, shortPath } from "./programs.mjs";
import { Publisher } from "./publisher.mjs";

/** Follows the links in as much of the path as exists. @type {(path: string) => string} */
const realPath = (path) =>
  fs.existsSync(path) ? fs.realpathSync(path) : join(realPath(dirname(path)), basename(path));

/** @param {import("./main.mjs").Call} call */
export default async function build(call) {
  const out = resolve(call.flags["--out"]?.[0] ?? join(call.folder, "build"));
  const isPageOnly = !!call.flags["--page-only"];
  const page = realPath(resolve(call.folder, "web"));
  if (realPath(join(out, "web")) === page || `${realPath(out)}/`.startsWith(`${page}/`))
    throw Failure.of("--out must be neither the game's own folder nor in its web folder");

  const builder = new Builder(call, { out, isPageOnly });
  const survey = await builder.survey();
  const parts = await finishAll([
    ...(isPageOnly ? [] : [builder.code(survey, plainCompiler)]),
    builder.page(survey),
  ]);
  new Publisher(out).publish(new Map(parts.flatMap((part) => [...part])));
  if (!isPageOnly)
    console.log(`Built ${survey.name}. Run it with: ${call.typed} serve ${quoted(shortPath(out))}`);
}
