import { createRuntime, defineGraph, run } from "@graph/runtime";
import { toStandardJsonSchema } from "@valibot/to-json-schema";
import { dynamicTool, jsonSchema, modelMessageSchema, tool, zodSchema } from "ai";
import { type } from "arktype";
import * as v from "valibot";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { z as z3 } from "zod/v3";
import { calls, folder, graph, onTestModel, provider, recorder } from "./support.ts";

describe("a tool of the AI SDK", () => {
  const inputSchema = z.object({ n: z.number() });
  const execute = ({ n }) => n * 2;
  const nodes = { call: { type: "tool", tool: "double", with: { n: 2 } } };
  const byNode = graph(nodes, { tools: { double: {} } });
  const byAgent = graph(
    { ask: { type: "agent", prompt: "Go", tools: "double" } },
    { ...onTestModel, tools: { double: {} } },
  );
  const plain = { type: "object", properties: { n: { type: "number" } }, required: ["n"] };

  async function ask(double, ...args) {
    const model = provider([...args.map((each) => calls(["double", each])), "end"]);
    const runtime = createRuntime({ tools: { double }, providers: [model] });
    const result = await runtime.run(byAgent, "go");
    const told = () => model.requests.at(-1).messages.filter(({ role }) => role === "tool");
    return { runtime, result, model, told };
  }

  test.each([
    ["Zod", inputSchema],
    ["Zod 3", zodSchema(z3.object({ n: z3.number() }))],
    ["ArkType", type({ n: "number" })],
    ["jsonSchema()", jsonSchema(plain)],
    ["a promised schema", jsonSchema(async () => plain)],
    ["a lazy schema", () => zodSchema(inputSchema)],
  ])("is described and checked by %s", async (_, inputSchema) => {
    const { model, told } = await ask(
      tool({ description: "Doubles.", inputSchema, execute }),
      { n: "x" },
      { n: 2 },
    );
    expect(model.requests[0].tools).toMatchObject([
      { name: "double", description: "Doubles.", input: plain },
    ]);
    expect(told()).toMatchObject([{ isError: true }, { content: "4" }]);
  });

  test("works in a list, as a module's export, and inline", async () => {
    const double = dynamicTool({ inputSchema, execute });
    const at = folder({
      "double.mjs": `export const double = { inputSchema: { jsonSchema: {} }, execute: ({ n }) => n * 2 };`,
      "a.graph.yaml": graph(nodes, { tools: { double: { run: "./double.mjs#double" } } }),
    });
    const results = await Promise.all([
      run(byNode, "go", { tools: [{ name: "double", ...double }] }),
      run(at("a.graph.yaml"), "go"),
      run(defineGraph({ name: "a", tools: { double }, nodes }), "go"),
      run(defineGraph({ name: "a", tools: { double: { run: double } }, nodes }), "go"),
    ]);
    expect(results.map(({ output }) => output)).toEqual([4, 4, 4, 4]);
  });

  test("gets what its own schema gives, even if the graph has an input for it", async () => {
    const double = tool({ inputSchema: z.object({ n: z.number().transform((n) => n + 1) }), execute });
    for (const entry of [{}, { input: { n: "number" } }])
      expect(
        (await run(graph(nodes, { tools: { double: entry } }), "go", { tools: { double } })).output,
      ).toBe(6);
  });

  test("gets the call's id, the messages before it, and a signal", async () => {
    const seen = [];
    await ask(tool({ inputSchema, execute: (_, options) => seen.push(options) }), { n: 1 }, { n: 2 });
    expect(seen.map(({ toolCallId }) => toolCallId)).toEqual(["c0_0", "c1_0"]);
    expect(seen[0].messages).toEqual([{ role: "user", content: "Go" }]);
    expect(seen[1].messages.map((each) => modelMessageSchema.parse(each).role)).toEqual([
      "user",
      "assistant",
      "tool",
    ]);
    expect(seen[0].abortSignal).toBeInstanceOf(AbortSignal);
  });

  test("may yield, and write to the state", async () => {
    const double = tool({
      inputSchema,
      async *execute({ n }, { experimental_context: context }) {
        yield "Working";
        context.update({ last: n });
        yield n * 2;
      },
    });
    const events = recorder();
    const tools = { double: { ...double, writes: "last" } };
    const result = await run(
      defineGraph({ name: "a", state: { last: "number" }, tools, nodes }),
      "go",
      events,
    );
    expect(result).toMatchObject({ output: 4, state: { last: 2 } });
    expect(events.named("tool_progress")[0].message).toBe("Working");
  });

  test.each([
    [true, "paused", []],
    [async ({ n }) => n > 1, "paused", [1]],
    [() => Promise.reject(new Error("No rule.")), "ok", []],
  ])(
    "with needsApproval makes no call that it has not allowed (%#)",
    async (needsApproval, status, before) => {
      const made = [];
      const double = tool({ inputSchema, needsApproval, execute: ({ n }) => made.push(n) });
      const { runtime, result } = await ask(double, { n: 1 }, { n: 2 });
      expect([result.status, made]).toEqual([status, before]);
      if (status === "paused") await runtime.resume(result.id, { answer: "approve" });
      expect(made).toHaveLength(before.length + Number(status === "paused"));
    },
  );

  test("shows a model what toModelOutput gives, and a node the result", async () => {
    const outputs = [
      {
        type: "content",
        value: [
          { type: "text", text: "See" },
          { type: "image-data", data: "AAAA", mediaType: "image/png" },
        ],
      },
      { type: "json", value: { a: 1 } },
      { type: "error-text", value: "Bad." },
    ];
    const double = tool({ inputSchema, execute, toModelOutput: ({ input }) => outputs[input.n] });
    const { told } = await ask(double, { n: 0 }, { n: 1 }, { n: 2 });
    expect(told()).toMatchObject([
      { content: "See", attachments: [{ mediaType: "image/png", data: "AAAA" }] },
      { content: '{"a":1}' },
      { content: "Bad.", isError: true },
    ]);
    expect((await run(byNode, "go", { tools: { double } })).output).toBe(4);
  });

  test.each([
    [{ inputSchema }, 'no "execute"'],
    [{ type: "provider", id: "a.b", args: {}, inputSchema }, "vendor runs"],
    [{ parameters: inputSchema, execute }, 'no "inputSchema"'],
    [{ inputSchema, execute, requireApproval: true }, "requireApproval"],
    [{ inputSchema, execute, replay: "never" }, "replay"],
  ])("is refused before any run if it cannot work as written (%#)", (double, message) => {
    expect(() => createRuntime({ tools: { double } })).toThrow(message);
  });
});

describe("context.model", () => {
  const source = (keys = {}) =>
    graph({ work: { type: "code", model: "test/model", ...keys } }, { tools: { ask: { approve: true } } });
  const asking = (request) => ({ handlers: { work: (_, context) => context.model(request) } });
  const talk = [
    { role: "user", content: "One" },
    { role: "assistant", content: "Two" },
    { role: "user", content: "Three" },
  ];

  test.each([
    [[{ role: "system", content: "Count." }, ...talk]],
    [{ system: "Count.", messages: talk.slice(0, 2), prompt: "Three" }],
    [
      {
        system: "Count.",
        messages: [...talk.slice(0, 2), { role: "user", content: [{ type: "text", text: "Three" }] }],
      },
    ],
  ])("sends a list of messages in its order (%#)", async (request) => {
    const model = provider(["Four"]);
    expect((await run(source(), "go", { providers: [model], ...asking(request) })).output).toBe("Four");
    expect(model.requests).toMatchObject([{ system: "Count.", messages: talk }]);
  });

  test("counts all of its messages against the cap", async () => {
    const model = provider(["Four"]);
    const long = [{ role: "user", content: "word ".repeat(20_000) }, ...talk.slice(1)];
    const options = { providers: [model], limits: { maxTokens: 15_000 } };
    const capped = source();
    capped.defaults = { max_tokens: 100 };
    expect((await run(capped, "go", { ...options, ...asking(long) })).error.code).toBe("budget-exceeded");
    expect(model.requests).toEqual([]);
    expect((await run(capped, "go", { ...options, ...asking(talk) })).ok).toBe(true);
  });

  const isEven = (n) => n % 2 === 0;
  test.each([
    ["Zod", z.object({ n: z.number().refine(async (n) => isEven(n), "must be even") })],
    ["ArkType", type({ n: "number % 2" })],
    ["Valibot", toStandardJsonSchema(v.object({ n: v.pipe(v.number(), v.multipleOf(2)) }))],
  ])("sends back an answer that a schema of %s refuses", async (_, output) => {
    const model = provider([{ n: 1 }, { n: 2 }]);
    const result = await run(source(), "go", { providers: [model], ...asking({ prompt: "Pick", output }) });
    expect(result.output).toEqual({ n: 2 });
    expect(model.requests[0].output).toMatchObject({ required: ["n"] });
  });

  test("gives what the schema makes of the answer, also after a resume", async () => {
    const output = z.object({ at: z.string().transform((text) => new Date(text)) });
    const work = async (_, context) => {
      const { at } = await context.model({ messages: talk, output });
      await context.tool("ask");
      return at.getUTCFullYear();
    };
    const tools = { ask: { input: {}, run() {} } };
    const runtime = createRuntime({
      handlers: { work },
      tools,
      providers: [provider([{ at: "2020-06-01" }])],
    });
    const result = await runtime.resume((await runtime.run(source(), "go")).id, { answer: "approve" });
    expect([result.output, result.usage.modelCalls]).toEqual([2020, 1]);
  });

  test("gets a placeholder for a schema under a mock", async () => {
    const request = {
      messages: talk,
      output: z.object({ kind: z.enum(["a", "b"]), tags: z.array(z.string()) }),
    };
    expect((await run(source(), "go", { mock: {}, ...asking(request) })).output).toMatchObject({ kind: "a" });
  });

  test.each([
    [[], "takes a prompt"],
    [[{ content: "Hi" }], "messages[0]"],
    [{ prompt: "Hi", output: z.array(z.string()) }, "an object"],
    [{ prompt: "Hi", output: v.object({}) }, "toStandardJsonSchema"],
    [{ prompt: "Hi", output: z.object({ at: z.date() }) }, "Date"],
  ])("refuses a request that it cannot send (%#)", async (request, message) => {
    const { error } = await run(source(), "go", { mock: {}, ...asking(request) });
    expect(error).toMatchObject({ code: "invalid-call", message: expect.stringContaining(message) });
  });
});
