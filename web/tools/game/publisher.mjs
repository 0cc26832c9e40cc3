// Puts a finished build in its place. A server that runs from there never sees half a file.
import * as fs from "node:fs";
import { dirname, join } from "node:path";

import { haveSameBytes, stampOf } from "./folder.mjs";

export class Publisher {
  /** The source of each file, as it last was. @type {Map<string, string>} */
  #stamps = new Map();

  /** @param {string} out */
  constructor(out) {
    this.out = out;
  }

  /** @type {(name: string, fill: (draft: string) => void) => void} */
  #replace(name, fill) {
    const path = join(this.out, name);
    const draft = join(dirname(path), `.draft-${process.pid}`);
    fs.mkdirSync(dirname(path), { recursive: true });
    try {
      fill(draft);
      fs.renameSync(draft, path);
    } finally {
      fs.rmSync(draft, { force: true });
    }
  }

  /** @type {(name: string, text: string) => void} */
  write(name, text) {
    this.#replace(name, (draft) => fs.writeFileSync(draft, text));
  }

  /**
   * Removes only what an earlier build wrote, as `.built` lists it. Gives the names that changed.
   * @param {import("./builder.mjs").Products} products
   */
  publish(products) {
    const changed = [];
    for (const [name, source] of products) {
      const stamp = stampOf(source);
      if (this.#stamps.get(name) === stamp) continue;
      if (!haveSameBytes(source, join(this.out, name))) {
        this.#replace(name, (draft) => fs.copyFileSync(source, draft));
        changed.push(name);
      }
      this.#stamps.set(name, stamp);
    }
    const list = join(this.out, ".built");
    for (const name of fs.existsSync(list) ? fs.readFileSync(list, "utf8").split(/\r?\n/) : []) {
      if (!name || products.has(name) || name.split("/").includes("..")) continue;
      fs.rmSync(join(this.out, name), { force: true });
      this.#stamps.delete(name);
    }
    this.write(".built", [...products.keys()].filter((name) => !/[\r\n]/.test(name)).join("\n"));
    return changed;
  }
}
