/** The commands with which a game is made. */
import { appendFile, cp, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Run } from "../harness/system.ts";
import { type Costs, scaled, type Suite, timeCommand, timeOnce } from "./suite.ts";

async function measureBuilds(run: Run, folder: string, rules: string): Promise<Costs> {
  const costs: Costs = {
    "`roomtick build`": await timeOnce(run, "build", folder),
    "Again, with no change": await timeOnce(run, "build", folder),
  };
  await appendFile(join(folder, rules), "\nint changed;\n");
  costs["After a change to one C file"] = await timeOnce(run, "build", folder);
  await appendFile(join(folder, "web/main.ts"), "\nconsole.log(1);\n");
  costs["After a change to the page"] = await timeOnce(run, "build", folder);
  return costs;
}

export const builds: Suite = {
  small: {
    label: "a new game",
    async measure(run) {
      const folder = join(run.scratch, "race");
      const made = await timeOnce(run, "new", folder);
      return { "`roomtick new`": made, ...(await measureBuilds(run, folder, "race.c")) };
    },
  },
  large: {
    label: "Fog",
    async measure(run) {
      const folder = join(run.scratch, "fog");
      await cp(join(import.meta.dirname, "../../games/fog"), folder, { recursive: true });
      return measureBuilds(run, folder, "fog.c");
    },
  },
};

/** With 255 types this is at the limits on entities, their fields, messages and the file's size. */
function schemaOf(types: number): string {
  const lines = (count: number, line: (i: number) => string): string =>
    Array.from({ length: count }, (_, i) => line(i)).join("\n");
  const fields = lines(62, (i) => `f${i}:int 0..9`);
  return [
    "game wide\ntick 30\nseats 1..8",
    lines(types, (i) => `entity Thing${i} max 64 {\n${fields}\n}`),
    lines(types * 4, (i) => `message Say${i} from client {text:text max 9}`),
  ].join("\n");
}

export const schemas = scaled("types of entity", [2, 255], async (run, types) => {
  const [schema, old] = [join(run.scratch, "wide.schema"), join(run.scratch, "old.schema")];
  await writeFile(schema, schemaOf(types));
  await writeFile(old, schemaOf(types - 1));
  return {
    "`roomtick check`": await timeCommand(run, "check", schema),
    "`roomtick check` with an old one": await timeCommand(run, "check", schema, old),
    "`roomtick gen`": await timeCommand(run, "gen", schema),
  };
});
