// What a game's folder holds, and whether it has changed.
import { createHash } from "node:crypto";
import * as fs from "node:fs";
import { join } from "node:path";

import { Failure, shortPath } from "./programs.mjs";

/** @typedef {Map<string, string>} Listing Paths inside the folder, with a stamp for each. */

/** Hidden files, packages, and what editors keep beside a file. */
const ignoredAnywhere = /^\.|^node_modules$|~$|^#.*#$|___jb_\w+___$|\.generated\.ts$/;
const ignoredAtTop = /^(build|roomtick-data)$/;

/** A file may go, or a link lead nowhere, at any moment. @param {string} path */
function statusOf(path) {
  try {
    return fs.statSync(path);
  } catch {
    return undefined;
  }
}

/** @param {fs.Stats | undefined} status */
const stamp = (status) => (status ? `${status.ino} ${status.size} ${status.ctimeMs}` : "");

/** Differs after any write or rename. @param {string} path */
export const stampOf = (path) => stamp(statusOf(path));

/** @type {(folder: string, except?: string) => Listing} */
export function listFolder(folder, except) {
  /** @type {Listing} */
  const listing = new Map();
  /** @type {(inside: string, above: number[]) => void} */
  const visit = (inside, above) => {
    for (const name of fs.readdirSync(join(folder, inside)).sort()) {
      const path = join(inside, name);
      if (ignoredAnywhere.test(name) || ignoredAtTop.test(path) || join(folder, path) === except)
        continue;
      const status = statusOf(join(folder, path));
      if (status?.isFile()) listing.set(path, stamp(status));
      else if (status?.isDirectory() && !above.includes(status.ino))
        visit(path, [...above, status.ino]);
    }
  };
  const top = statusOf(folder);
  if (!top?.isDirectory()) throw Failure.of(`${shortPath(folder)} is not a folder`);
  visit("", [top.ino]);
  return listing;
}

/** @type {(listing: Listing, pattern: RegExp) => string[]} */
export const pathsLike = (listing, pattern) =>
  [...listing.keys()].filter((path) => pattern.test(path));

/** @param {string} text */
export const hashOf = (text) => createHash("sha256").update(text).digest("hex").slice(0, 16);

/** One short text that changes whenever one of these files does. */
export const digest = (/** @type {Listing} */ listing, pattern = /^/) =>
  hashOf(JSON.stringify([...listing].filter(([path]) => pattern.test(path))));

/** @type {(folder: string, listing: Listing) => string} */
export function findSchema(folder, listing) {
  const schemas = pathsLike(listing, /^[^/]*\.schema$/i);
  if (schemas.length === 1) return join(folder, schemas[0]);
  throw Failure.of(
    schemas.length > 1
      ? `a game has one schema, and ${shortPath(folder)} holds ${schemas.join(" and ")}`
      : `${folder} holds no .schema file; name a game's folder, or start one with \`roomtick new\``,
  );
}

/** @type {(first: string, second: string) => boolean} */
export const haveSameBytes = (first, second) =>
  statusOf(first)?.size === statusOf(second)?.size &&
  fs.readFileSync(first).equals(fs.readFileSync(second));
