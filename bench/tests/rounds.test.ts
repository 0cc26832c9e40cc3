import assert from "node:assert/strict";
import { test } from "node:test";
import { combineRounds } from "../harness/rounds.ts";

const round = (p50Ms, p99Ms, ...problems) => ({ figures: { p50Ms, p99Ms }, problems });

test("each figure has its own median", () => {
  assert.deepEqual(combineRounds([round(9, 20), round(100, 30), round(10, 4)]), round(10, 20));
});

test("an invalid round's figures do not count", () => {
  assert.deepEqual(combineRounds([round(1, 1, "late"), round(5, 7), round(6, 7)]), round(6, 7));
});

test("the result is invalid unless most rounds are valid", () => {
  assert.deepEqual(combineRounds([round(5, 7), round(1, 1, "late")]), round(1, 1, "late"));
});
