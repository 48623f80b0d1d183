import * as runtime from "@graph/runtime";
import { expect, test } from "vitest";
import { SABOTAGES } from "./sabotage.ts";
import { breaks, describeFailure, type Outcome, SEEDS, simulate } from "./simulate.ts";
import { INVARIANTS } from "./world.ts";

test("every invariant has a sabotage", () => {
  expect([...new Set(SABOTAGES.map(([name]) => name))]).toEqual(Object.keys(INVARIANTS));
});

test.each(SABOTAGES)("%s fails if %s", async (name, _fault, library) => {
  let caught: Outcome | undefined;
  for await (const outcome of simulate(library, 0, SEEDS)) {
    if (!breaks(outcome, name)) continue;
    // The sabotage must be the cause.
    for await (const sound of simulate(runtime, outcome.seed, outcome.seed + 1))
      expect(breaks(sound, name)).toBe(false);
    caught = outcome;
    break;
  }
  expect(caught && describeFailure(caught)).toContain(`npm run simulate -- ${caught?.seed} --trace`);
});
