// Loading WebAssembly, and reading its memory.
import { RoomtickError, type WasmSource } from "./types.js";

export const encoder = new TextEncoder();
const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
const compiled = new Map<string, Promise<WebAssembly.Module>>();

export const describe = (error: unknown): string =>
  error instanceof Error ? error.message : String(error);

export const asError = (error: unknown): RoomtickError =>
  error instanceof RoomtickError ? error : new RoomtickError("failed", describe(error));

async function download(place: string, cache?: RequestCache): Promise<BufferSource> {
  if (typeof location === "undefined" && !/^(https?|data|blob):/i.test(place)) {
    // A computed name, so that bundlers for browsers leave it alone.
    const name = ["node:fs", "promises"].join("/");
    const files = (await import(/* webpackIgnore: true */ /* @vite-ignore */ name)) as {
      readFile(path: string | URL): Promise<BufferSource>;
    };
    return files.readFile(place.startsWith("file:") ? new URL(place) : place);
  }
  const response = await fetch(place, { cache });
  if (!response.ok) throw new Error(`HTTP ${response.status}`);
  return response.arrayBuffer();
}

const placeOf = (source?: WasmSource): string | undefined =>
  typeof source === "string" || source instanceof URL ? String(source) : undefined;

/** What is at the URL now, past every cache. Later joins get it too, unless `use` throws. */
export async function compileAgain<T>(
  source: WasmSource | undefined,
  use: (module: WebAssembly.Module) => Promise<T>,
): Promise<T | undefined> {
  const place = placeOf(source);
  if (!place) return undefined;
  const module = WebAssembly.compile(await download(place, "reload"));
  const result = await use(await module);
  compiled.set(place, module);
  return result;
}

/** Each URL is fetched and compiled once. */
export async function compile(source: WasmSource): Promise<WebAssembly.Module> {
  if (source instanceof WebAssembly.Module) return source;
  const place = placeOf(source);
  try {
    if (place === undefined) return await WebAssembly.compile(source as BufferSource);
    const module = compiled.get(place) ?? download(place).then((all) => WebAssembly.compile(all));
    compiled.set(place, module);
    return await module;
  } catch (error) {
    compiled.delete(place ?? "");
    throw new RoomtickError("failed", `cannot load ${place ?? "WebAssembly"}: ${describe(error)}`);
  }
}

export type Imports = Record<string, (...values: number[]) => unknown>;

/** The C library names system calls that a client never makes; they throw. */
export async function instantiate(module: WebAssembly.Module, host: Imports): Promise<unknown> {
  const imports: Record<string, Imports> = {};
  for (const { module: group, name } of WebAssembly.Module.imports(module))
    (imports[group] ??= {})[name] =
      (group === "host" && host[name]) ||
      (() => {
        throw new Error(`there is no ${name} here`);
      });
  const { exports } = await WebAssembly.instantiate(module, imports);
  (exports._initialize as (() => void) | undefined)?.();
  return exports;
}

/** Views of a memory. Growing it empties them, so call `refresh` after running any of its code. */
export class Heap {
  bytes = new Uint8Array();
  ints = new Int32Array();
  floats = new Float32Array();
  doubles = new Float64Array();
  readonly #memory: WebAssembly.Memory;

  constructor(memory: WebAssembly.Memory) {
    this.#memory = memory;
  }

  refresh(): this {
    if (this.bytes.length === 0) {
      const { buffer } = this.#memory;
      this.bytes = new Uint8Array(buffer);
      this.ints = new Int32Array(buffer);
      this.floats = new Float32Array(buffer);
      this.doubles = new Float64Array(buffer);
    }
    return this;
  }

  int(at: number): number {
    return this.ints[at >> 2]!;
  }

  text(at: number, mostBytes = Infinity): string {
    const { bytes } = this.refresh();
    let end = at;
    while (at && end < at + mostBytes && bytes[end]) end++;
    return decoder.decode(bytes.subarray(at, end));
  }

  /** Writes the whole characters that fit, and then a zero. */
  putText(at: number, mostBytes: number, text: string): TextEncoderEncodeIntoResult {
    const done = encoder.encodeInto(text, this.bytes.subarray(at, at + mostBytes));
    this.bytes[at + done.written] = 0;
    return done;
  }
}
