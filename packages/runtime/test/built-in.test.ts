import { createRuntime } from "@graph/runtime";
import { expect, test } from "vitest";
import { calls, provider, tool } from "./support.ts";

/** A plan whose nodes are built-in handlers, and a runtime that has them. */
function builtIn(nodes, options = {}) {
  const entries = Object.entries(nodes);
  const plan = {
    version: 2,
    name: "test",
    dir: ".",
    input: {},
    state: [{ name: "last", reduce: "replace", schema: {}, scope: "run" }],
    models: {},
    tools: {},
    start: [entries[0][0]],
    loops: [],
    limits: { maxParallel: 8 },
    nodes: entries.map(([id, { work: _work, ...keys }]) => ({
      ...{ id, type: "code", next: [], with: {}, writes: [], builtIn: { handler: id, config: {} } },
      ...keys,
    })),
  };
  const builtIns = Object.fromEntries(
    entries.map(([id, { work = () => id }]) => [id, (_, context) => work(context)]),
  );
  const runtime = createRuntime({ builtIns, ...options });
  return { plan, runtime, run: () => runtime.run({ plan }, {}) };
}

test("a handler converses with a history and may take the tool calls itself, in a dry run too", async () => {
  const history = [{ role: "user", content: "Earlier." }];
  const ask = {
    calls: { model: "test/m", repairs: 0, maxTokens: 9, maxTurns: 1, tools: ["look"] },
    work: (context) => context.converse({ prompt: "", history, runsTools: false }),
  };
  const model = provider([calls(["look", { at: 1 }])]);
  const extensions = { providers: [model], tools: [tool("look", () => expect.unreachable())] };
  expect((await builtIn({ ask }, extensions).run()).output).toMatchObject({
    toolCalls: [{ name: "look", args: { at: 1 } }],
    messages: [{ role: "assistant" }],
  });
  expect(model.requests[0].messages).toEqual(history);
  expect((await builtIn({ ask }, { dryRun: true, mock: { ask: "Hi." } }).run()).output.text).toBe("Hi.");
});

test.each([
  [{ format: "other" }, "unknown-format"],
  [{}, "missing-handler"],
])("a plan with %j whose handlers the runtime lacks is refused before it starts", async (keys, code) => {
  const runtime = createRuntime({ mock: {} });
  const plan = { ...builtIn({ a: {} }).plan, ...keys };
  await expect(runtime.run({ plan }, {})).rejects.toMatchObject({ code });
  expect(await runtime.list()).toEqual([]);
});

test("a handler may skip its visit, which then does not count", async () => {
  const nodes = {
    first: { work: (context) => context.skip("not needed"), next: ["second"], set: { last: "set" } },
    second: {},
  };
  const { run, runtime } = builtIn(nodes);
  const { id, visits, state } = await run();
  expect([visits, state.last]).toEqual([{ second: 1 }, null]);
  expect(await runtime.events(id)).toContainEqual(
    expect.objectContaining({ event: "skipped", node: "first", reason: "not needed" }),
  );
});

test("a charge is made once per visit, and outlasts its failure", async () => {
  const seen = [];
  const work = async (context) => {
    await context.charge((earlier) => {
      seen.push([...earlier]);
      return { purse: 2 };
    });
    throw new Error("Always.");
  };
  const failing = { work, retry: { count: 2, delay: 0 }, onFailure: "skip" };
  await builtIn({ first: { ...failing, next: ["second"] }, second: failing }).run();
  expect(seen).toEqual([[], [{ purse: 2 }]]);
});
