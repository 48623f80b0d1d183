import { load, memoryStore } from "@graph/runtime";
import { expect, test } from "vitest";
import { randomGraph, world } from "../../../packages/runtime/test/random-runs.ts";
import { graph, random, tool } from "../../../packages/runtime/test/support.ts";
import { simulatedRuntime } from "./simulated.ts";

const GRAPHS = Number(process.env.RANDOM_GRAPHS ?? 6);

test.each([
  ["in good order", {}, "workflows"],
  ["continuing as new", { activitiesPerWorkflow: 2 }, "continued"],
  ["losing activities", { lossRate: 0.3, activitiesPerWorkflow: 9 }, "losses"],
])(
  "workers, %s, give the result of one process",
  async (_, faults, counted) => {
    const tally = { workflows: 0, continued: 0, losses: 0, activities: 0 };
    for (let seed = 0; seed < GRAPHS; seed++) {
      const draw = random(seed);
      const source = await load(randomGraph(draw, seed % 2));
      const here = world(draw);
      const remote = world(draw, (options) => simulatedRuntime(options, draw, faults, tally));
      const [expected, result] = await Promise.all(
        [here, remote].map(async ({ runtime, finish }) =>
          finish(await runtime.run(source, "go", { id: "r" })),
        ),
      );
      expect(result, `graph ${seed}`).toEqual(expected);
      if (!faults.lossRate) expect(remote.did.length, `graph ${seed}`).toBe(here.did.length);
    }
    expect(tally[counted]).toBeGreaterThanOrEqual(GRAPHS);
  },
  600_000,
);

test("more approvals than one workflow may start activities for all wait, and an answer sends only its own", async () => {
  const tally = { workflows: 0, continued: 0, activities: 0 };
  const options = { store: memoryStore(), tools: [tool("pay", () => "paid")] };
  const runtime = simulatedRuntime(options, random(0), { activitiesPerWorkflow: 5 }, tally);
  const all = { type: "map", over: [...Array(20).keys()], each: { type: "tool", tool: "pay" } };
  const source = graph({ all }, { tools: { pay: { approve: true } } });
  const { id, waiting } = await runtime.run(source, "go");
  expect([waiting.length, tally.activities]).toEqual([20, 20]);
  const later = await runtime.resume(id, { answers: { [waiting[7].id]: "approve" } });
  expect([later.waiting.length, tally.activities]).toEqual([19, 21]);
});

test("lost work is counted across workflows, so continuing as new cannot keep it going", async () => {
  const tally = { workflows: 0, continued: 0, activities: 0, losses: 0 };
  const options = { store: memoryStore(), handlers: { a: () => new Promise(() => {}) } };
  const runtime = simulatedRuntime(options, random(0), { lossRate: 1, activitiesPerWorkflow: 2 }, tally);
  const { error } = await runtime.run(graph({ a: { type: "code" } }), "go");
  expect([error.code, tally.activities, tally.continued]).toEqual(["worker-lost", 5, 2]);
});
