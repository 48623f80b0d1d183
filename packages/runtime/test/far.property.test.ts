import { load, memoryStore } from "@graph/runtime";
import { expect, test } from "vitest";
import { farRuntime } from "./far-runtime.ts";
import { randomGraph, world } from "./random-runs.ts";
import { graph, random, tool } from "./support.ts";

const GRAPHS = Number(process.env.RANDOM_GRAPHS ?? 6);

test.each([
  ["in good order", {}, "holders"],
  ["moving to new holders", { ordersPerHolder: 2 }, "moves"],
  ["losing orders", { lossRate: 0.3, ordersPerHolder: 9 }, "losses"],
])(
  "workers, %s, give the result of one process",
  async (_, faults, counted) => {
    const tally = { holders: 0, moves: 0, losses: 0, orders: 0 };
    for (let seed = 0; seed < GRAPHS; seed++) {
      const draw = random(seed);
      const source = await load(randomGraph(draw, seed % 2));
      const here = world(draw);
      const far = world(draw, (options) => farRuntime(options, draw, faults, tally));
      const [expected, result] = await Promise.all(
        [here, far].map(async ({ runtime, finish }) => finish(await runtime.run(source, "go", { id: "r" }))),
      );
      expect(result, `graph ${seed}`).toEqual(expected);
      if (!faults.lossRate) expect(far.did.length, `graph ${seed}`).toBe(here.did.length);
    }
    expect(tally[counted]).toBeGreaterThanOrEqual(GRAPHS);
  },
  600_000,
);

test("more approvals than one holder may send orders for all wait, and an answer sends only its own", async () => {
  const tally = { holders: 0, moves: 0, orders: 0 };
  const options = { store: memoryStore(), tools: [tool("pay", () => "paid")] };
  const runtime = farRuntime(options, random(0), { ordersPerHolder: 5 }, tally);
  const all = { type: "map", over: [...Array(20).keys()], each: { type: "tool", tool: "pay" } };
  const source = graph({ all }, { tools: { pay: { approve: true } } });
  const { id, waiting } = await runtime.run(source, "go");
  expect([waiting.length, tally.orders]).toEqual([20, 20]);
  const later = await runtime.resume(id, { answers: { [waiting[7].id]: "approve" } });
  expect([later.waiting.length, tally.orders]).toEqual([19, 21]);
});
