// roomtick test
import { spawn } from "node:child_process";
import { once } from "node:events";

import { Builder, testSources } from "./builder.mjs";
import { plainCompiler, sanitizingCompiler } from "./compiler.mjs";
import { pathsLike } from "./folder.mjs";
import { Failure } from "./programs.mjs";

/** @param {import("./main.mjs").Call} call */
export default async function test(call) {
  const builder = new Builder(call);
  const survey = await builder.survey();
  if (pathsLike(survey.listing, testSources).length === 0)
    throw Failure.of(`${survey.name} has no tests; write them in tests/NAME.c, with RT_TEST`);
  const compiler = call.flags["--no-sanitizers"] ? plainCompiler : await sanitizingCompiler(true);
  const library = await builder.tests(survey, compiler);
  const { "--only": [only] = [""], "--timeout": [seconds] = [] } = call.flags;
  const runner = spawn(call.program, ["--run-tests", library, only, seconds], {
    stdio: "inherit",
    env: compiler.env,
  });
  const [status] = await once(runner, "exit");
  process.exitCode = status ?? 1;
}
