/** One result from several rounds of the same trial. */
import type { Figure, Result } from "./trials.ts";

/** Of an even number of values, the higher of the middle two. */
export function median(values: readonly number[]): number {
  return values.toSorted((a, b) => a - b)[values.length >> 1] ?? NaN;
}

/** Each figure's median over the valid rounds, if most are valid; otherwise an invalid round. */
export function combineRounds(rounds: readonly Result[]): Result {
  const valid = rounds.filter(({ problems }) => problems.length === 0);
  const invalid = rounds.find(({ problems }) => problems.length > 0);
  if (invalid && valid.length * 2 <= rounds.length) return invalid;
  const names = Object.keys(valid[0]?.figures ?? {}) as Figure[];
  const medianOf = (name: Figure): number =>
    median(valid.flatMap(({ figures }) => figures[name] ?? []));
  return { figures: Object.fromEntries(names.map((name) => [name, medianOf(name)])), problems: [] };
}
