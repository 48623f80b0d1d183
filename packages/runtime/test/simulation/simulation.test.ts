import * as runtime from "@graph/runtime";
import { beforeAll, expect, test } from "vitest";
import { breaks, describeFailure, type Outcome, SEEDS, simulate } from "./simulate.ts";
import { INVARIANTS, type Invariant } from "./world.ts";

async function traced(first: number, end: number): Promise<Outcome[]> {
  const outcomes: Outcome[] = [];
  for await (const outcome of simulate(runtime, first, end, true)) outcomes.push(outcome);
  return outcomes;
}

let outcomes: Outcome[];
beforeAll(async () => {
  outcomes = await traced(0, SEEDS);
}, 180_000);

test.each(Object.entries(INVARIANTS))("%s: %s", (name) => {
  const failed = outcomes.find((outcome) => breaks(outcome, name as Invariant));
  expect(failed && describeFailure(failed)).toBeUndefined();
});

test("a seed gives the same history alone as among others", async () => {
  for (let seed = 7; seed < SEEDS; seed += 23)
    expect((await traced(seed, seed + 1))[0].trace).toEqual(outcomes[seed].trace);
});

test("the seeds meet every kind of trouble", () => {
  const all = outcomes.flatMap(({ trace = [] }) => trace).join("\n");
  const troubles = [
    ...[
      "is killed",
      "has closed",
      "is cut off",
      "fails before append",
      "fails after append",
      "with lease-lost",
    ],
    ...["takeUp gives ok", "cancel gives cancelled", "with thread-busy", "as a mock", "fork-2 -> fork"],
    ...['"event":"retry"', '"kind":"approval"', '"event":"graph_call"', "That answer cannot be used"],
    ...['"code":"timeout"', '"code":"budget-exceeded"', "bank: knows", "The budget of the namespace"],
    ...['"code":"rate-limited"', '"isResend":true', ", zeros", ", totals", '"cacheWriteTokens"', "order.pdf"],
    ...["/summary+1", "is taken back", "run, or interrupt gives ok"],
  ];
  expect(troubles.filter((trouble) => !all.includes(trouble))).toEqual([]);
});
