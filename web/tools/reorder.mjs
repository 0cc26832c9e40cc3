// Puts a WebAssembly module's like functions next to each other, where gzip finds their likeness.

/** In pairs of lines: the distance at which a repeat is worth half. */
const nearness = 300;

/** @type {(text: string) => Set<string>} */
function linePairs(text) {
  const lines = text.replace(/label\$\d+|^ *\)\n|^ +/gm, "").split("\n");
  return new Set(lines.map((line, index) => line + lines[index + 1]));
}

/**
 * Takes and gives the text that wasm-dis writes.
 * @type {(module: string) => string}
 */
export function reorderFunctions(module) {
  const [head, ...texts] = module.slice(0, module.lastIndexOf("\n)") + 1).split(/^(?= \(func )/m);
  const left = texts.map((text) => ({ text, pairs: [...linePairs(text)] }));
  /** @type {Map<string, number>} */
  const seenAt = new Map();
  let ordered = head;
  for (let at = 0; left.length > 0; ) {
    /** @type {(sum: number, pair: string) => number} */
    const add = (sum, pair) => sum + 1 / (1 + (at - (seenAt.get(pair) ?? -Infinity)) / nearness);
    const scores = left.map(({ pairs }) => pairs.reduce(add, 0) / (pairs.length + 5));
    const [{ text, pairs }] = left.splice(scores.indexOf(Math.max(...scores)), 1);
    ordered += text;
    at += pairs.length;
    for (const pair of pairs) seenAt.set(pair, at);
  }
  return `${ordered})`;
}
