import { createRuntime, memoryStore } from "@graph/runtime";
import { expect, test } from "vitest";
import { prose, smallModel } from "../../../packages/runtime/test/small-model.ts";
import { calls, graph, onTestModel, random, tool } from "../../../packages/runtime/test/support.ts";
import { simulatedRuntime } from "./simulated.ts";

test("workers send what one process sends, through a refusal, summaries, approvals and a thread's next turn", async () => {
  const a = { type: "agent", prompt: "Read.", history: "chat", tools: ["page"], max_turns: 30 };
  const state = { chat: { type: "array", reduce: "messages", scope: "thread" } };
  const source = graph({ a }, { ...onTestModel, state, tools: { page: { approve: "args.n % 9 == 0" } } });
  async function work(makeRuntime) {
    const model = smallModel(3000, (_, n) => (n < 30 ? calls(["page", { n }]) : "done"), { saysSize: true });
    const runtime = makeRuntime({
      store: memoryStore(),
      providers: [model],
      tools: [tool("page", ({ n }) => prose(2000, n))],
    });
    let result = await runtime.run(source, "x", { thread: "t" });
    while (result.status === "paused")
      result = await runtime.resume(result.id, { answers: { [result.waiting[0].id]: "approve" } });
    const { output, state } = await runtime.run(source, "x", { thread: "t" });
    return { output, state, requests: model.requests, summaries: model.summaries, refusals: model.refusals };
  }
  const here = await work(createRuntime);
  expect([here.output, here.refusals, here.summaries.length > 0]).toEqual(["done", 1, true]);
  const tally = { workflows: 0, continued: 0, activities: 0 };
  expect(
    await work((options) => simulatedRuntime(options, random(0), { activitiesPerWorkflow: 2 }, tally)),
  ).toEqual(here);
});
