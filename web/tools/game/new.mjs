// roomtick new
import * as fs from "node:fs";
import { basename, dirname, join, resolve } from "node:path";

import { filesIn } from "../wasm.mjs";
import { Builder } from "./builder.mjs";
import { listFolder } from "./folder.mjs";
import { attempt, Failure, quoted, shortPath } from "./programs.mjs";

/** "Space Race" and "space-race" give `space_race`. @param {string} folder */
function gameName(folder) {
  const plain = basename(folder).normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
  const name = plain.match(/[a-z0-9]+/g)?.join("_") ?? "";
  if (/^[a-z]\w{0,31}$/.test(name)) return name;
  throw Failure.of(
    `"${basename(folder)}" gives no name for a game: start with a letter from a to z, and use at ` +
      "most 32 letters and digits",
  );
}

/** Each template is a whole game called `mygame`. @type {(text: string, name: string) => string} */
function rename(text, name) {
  const words = name.split("_").map((word) => word[0].toUpperCase() + word.slice(1));
  /** @type {Record<string, string>} */
  const names = { mygame: name, Mygame: words.join(""), "My Game": words.join(" ") };
  return text.replace(/[mM]ygame|My Game/g, (found) => names[found]);
}

/** @type {(templates: string, wanted: string, name: string) => Map<string, string>} */
function readTemplate(templates, wanted, name) {
  const kinds = filesIn(templates, /^(?!common$)/).map((path) => basename(path));
  if (!kinds.includes(wanted.toLowerCase()))
    throw Failure.of(`there is no template "${wanted}"; choose one of ${kinds.join(", ")}`);
  const ignored = "/build/\n/roomtick-data/\nnode_modules/\n*.generated.ts\n";
  const files = new Map([[".gitignore", ignored]]);
  for (const part of ["common", wanted.toLowerCase()])
    for (const path of listFolder(join(templates, part)).keys())
      files.set(
        rename(path, name),
        rename(fs.readFileSync(join(templates, part, path), "utf8"), name),
      );
  return files;
}

/** A fresh clone holds these, and they are left as they are. */
const mayBeThere = /^(\.git|\.gitignore|\.DS_Store|README\.md|LICEN[CS]E.*)$/;

/** @param {import("./main.mjs").Call} call */
export default async function create(call) {
  const folder = resolve(call.folder);
  const name = gameName(folder);
  const { "--template": [template] = [] } = call.flags;
  const files = readTemplate(join(call.home, "templates"), template, name);
  const there = fs.lstatSync(folder, { throwIfNoEntry: false });
  const isFree = () =>
    fs.statSync(folder).isDirectory() && fs.readdirSync(folder).every((n) => mayBeThere.test(n));
  if (there && !isFree())
    throw Failure.of(`${shortPath(folder)} is there already; choose a new or an empty folder`);

  const schema = files.get(`${name}.schema`) ?? "";
  const { ok, log } = await attempt([call.program, "--try-schema", schema]);
  if (!ok) throw Failure.of(`this game cannot be called ${name}; choose another name`, log);

  for (const [path, text] of files) {
    if (fs.lstatSync(join(folder, path), { throwIfNoEntry: false })) continue;
    fs.mkdirSync(dirname(join(folder, path)), { recursive: true });
    fs.writeFileSync(join(folder, path), text, { flag: "wx" });
  }
  await new Builder(call).survey();
  const enter = shortPath(folder) === "." ? "" : `  cd ${quoted(shortPath(folder))}\n`;
  console.log(
    `Made ${name} from the ${template} template.\n\n${enter}` +
      `  ${call.typed} dev     # play it, and see each change as you save\n` +
      `  ${call.typed} test    # run its tests`,
  );
}
