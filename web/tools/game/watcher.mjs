// Waits for a folder to change. Looking sees through renames, links and a container's shared
// folders, where inotify does not; so inotify only cuts the wait between two looks short.
import { watch } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

import { digest } from "./folder.mjs";
import { Failure } from "./programs.mjs";

const leastRestMs = 150;
/** So that a folder of many files takes a twentieth of a core. */
const restPerLook = 20;
/** An editor may take a few steps to save. */
const settleMs = 10;

export class Watcher {
  #list;
  #given = "";
  #wake = () => {};

  /**
   * @param {string} folder
   * @param {() => import("./folder.mjs").Listing} list
   */
  constructor(folder, list) {
    this.#list = list;
    for (const path of [folder, join(folder, "web")])
      try {
        watch(path, () => this.#wake()).on("error", () => {});
      } catch {
        // Looking is enough.
      }
  }

  /** The folder may be in the middle of a checkout, or gone. */
  #look() {
    try {
      const listing = this.#list();
      return { listing, state: digest(listing) };
    } catch (error) {
      return { state: Failure.from(error).message };
    }
  }

  /** Gives the listing once it is new and at rest, or nothing if the folder cannot be read. */
  async nextChange() {
    for (;;) {
      const startMs = performance.now();
      const { listing, state } = this.#look();
      if (state === this.#given) {
        const restMs = Math.max(leastRestMs, restPerLook * (performance.now() - startMs));
        await new Promise((done) => {
          const timer = setTimeout(done, restMs);
          this.#wake = () => done(clearTimeout(timer));
        });
        continue;
      }
      await sleep(settleMs);
      if (this.#look().state !== state) continue;
      this.#given = state;
      return listing;
    }
  }

  /** Since `nextChange` last returned. */
  hasChangedAgain() {
    return this.#look().state !== this.#given;
  }
}
