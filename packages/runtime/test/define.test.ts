import { createRuntime, defineGraph, load, memoryStore, run } from "@graph/runtime";
import { toStandardJsonSchema as withJsonSchema } from "@valibot/to-json-schema";
import { type } from "arktype";
import * as v from "valibot";
import { describe, expect, it } from "vitest";
import { z } from "zod";

const asking = (word: string) =>
  defineGraph({
    name: "asking",
    input: z.object({ n: z.number() }),
    nodes: {
      ask: { type: "human", prompt: "Go on?", next: "say" },
      say: { type: "code", run: () => word },
    },
  });

describe("inline code", () => {
  it("is each run's own, though the plans are equal", async () => {
    const runtime = createRuntime();
    const [a, b] = [await runtime.run(asking("a"), { n: 1 }), await runtime.run(asking("b"), { n: 1 })];
    expect(await runtime.plan(a.id)).toEqual(await runtime.plan(b.id));
    expect(await runtime.resume(a.id, { answer: {} })).toMatchObject({ output: "a" });
    expect(await runtime.resume(b.id, { answer: {} })).toMatchObject({ output: "b" });
    expect(await runtime.fork(a.id, { from: "say" })).toMatchObject({ output: "a" });
  });

  it("comes from the graph that another runtime is given", async () => {
    const store = memoryStore();
    const { id } = await run(asking("a"), { n: 1 }, { store });
    const other = createRuntime({ store });
    await other.run(asking("b"), { n: 1 });
    await expect(other.resume(id, { answer: {} })).rejects.toThrow(/"asking".*graphs: \[graph\]/);
    const unsure = createRuntime({ store, graphs: [asking("a"), asking("b")] });
    await expect(unsure.resume(id, { answer: {} })).rejects.toThrow('2 graphs named "asking"');
    const given = createRuntime({ store, graphs: [asking("a")] });
    expect(await given.resume(id, { answer: {} })).toMatchObject({ output: "a" });
  });
});

describe("a mistake", () => {
  it("is reported at its key, in a child too", async () => {
    const child = defineGraph({ nodes: { a: { type: "transform", value: "{{ input.tsak }}" } } });
    await expect(
      load(defineGraph({ name: "g", nodes: { c: { type: "graph", file: child } } })),
    ).rejects.toThrow(
      /^defineGraph\("g"\), at nodes\.c\.file\.nodes\.a\.value: error unknown-name: .*"task"/,
    );
  });
});

const end = { type: "output" };
const even = z.number().refine((n) => n % 2 === 0, "must be even");
const Even = z.object({ n: even });
const echo = (input) => defineGraph({ input, nodes: { end: { type: "output", value: "{{ input }}" } } });
const refusal = (definition) => expect(load(defineGraph({ nodes: { end }, ...definition }))).rejects;

describe("a schema", () => {
  it("lowers to the plan that the same fields in a file have", async () => {
    const { plan } = await load(
      echo({ a: { type: "string", description: "A" }, "b?": ["integer"], c: { d: "x|y" } }),
    );
    const c = z.object({ d: z.enum(["x", "y"]) });
    const schema = z.object({ a: z.string().describe("A"), b: z.array(z.int()).optional(), c });
    expect((await load(echo(schema))).plan).toEqual({ ...plan, checks: { input: expect.any(String) } });
  });

  it.each([
    ["Zod", Even],
    ["ArkType", type({ n: type("number").narrow((n, context) => n % 2 === 0 || context.mustBe("even")) })],
    [
      "Valibot",
      withJsonSchema(
        v.object({
          n: v.pipe(
            v.number(),
            v.check((n) => n % 2 === 0, "must be even"),
          ),
        }),
      ),
    ],
  ])("of %s holds the input to its refinements", async (_, schema) => {
    expect(await run(echo(schema), { n: 2 })).toMatchObject({ output: { n: 2 } });
    await expect(run(echo(schema), { n: 1 })).rejects.toThrow(/"n": .*must be even/);
  });

  it("gives its defaults and changes for each run, and a fork keeps them", async () => {
    let count = 0;
    const graph = echo(
      z.object({
        id: z.number().default(() => ++count),
        name: z
          .string()
          .regex(/^[a-z]+$/i)
          .overwrite((name) => `${name}x`),
        note: z.string().nullable(),
        pair: z.tuple([z.string(), z.number()]).optional(),
      }),
    );
    const runtime = createRuntime();
    const first = await runtime.run(graph, { name: "A", note: null, pair: ["a", 1] });
    const second = await runtime.run(graph, { name: "A", note: null });
    expect(first.output).toMatchObject({ name: "Ax", note: null, pair: ["a", 1] });
    expect(second.output.id).toBeGreaterThan(first.output.id);
    expect((await runtime.fork(first.id, { from: "end" })).output).toEqual(first.output);
    await expect(runtime.run(graph, { name: "1", note: null })).rejects.toThrow('"name"');
    await expect(runtime.run(graph, { name: "a", note: null, pair: [1, "a"] })).rejects.toThrow('"pair.0"');
  });

  it("may be recursive", async () => {
    const Tree = z.object({
      n: z.number(),
      get kids() {
        return z.array(Tree);
      },
    });
    const tree = (n) => ({ n: 1, kids: [{ n: 2, kids: [{ n, kids: [] }] }] });
    expect(await run(echo(Tree), tree(3))).toMatchObject({ output: tree(3) });
    await expect(run(echo(Tree), tree("3"))).rejects.toThrow('"kids.0.kids.0.n"');
  });

  it("is refused where a run could not hold to it", async () => {
    await refusal({ input: z.object({ at: z.date() }) }).toThrow(/at input: .*ISO text/);
    await refusal({ output: z.object({ n: z.string().transform(Number) }) }).toThrow(
      /at output: .*code node/,
    );
    await refusal({ input: type({ n: "string.numeric.parse" }) }).toThrow(/at input: .*code node/);
    await refusal({ input: z.string() }).toThrow("an object with named fields");
    await refusal({ input: v.object({}) }).toThrow("toStandardJsonSchema");
    await refusal({ input: { n: even } }).toThrow(/at input\.n: .*one schema/);
    await refusal({ state: { n: z.number().default(Math.random) } }).toThrow("the same each time");
    const slow = echo(z.object({ n: z.number().refine(async () => true) }));
    await expect(run(slow, { n: 1 })).rejects.toThrow("asynchronous");
  });

  it("has a model repair its answer, and lets a dry run through", async () => {
    const output = z.strictObject({ n: even.refine((n) => n > 100), mail: z.email() });
    const graph = defineGraph({
      output,
      nodes: {
        pick: { type: "agent", model: "a/b", prompt: "?", output, next: { go: "end" } },
        end: { type: "output", value: { n: "{{ previous.n }}", mail: "{{ previous.mail }}" } },
      },
    });
    const pick = [101, 102].map((n) => ({ n, mail: "a@example.com", choice: "go" }));
    expect(await run(graph, "go", { mock: { pick } })).toMatchObject({ output: { n: 102 } });
    expect(await run(graph, "go", { dryRun: true })).toMatchObject({ status: "ok" });
  });

  it("checks a form, as far as the choice needs it", async () => {
    const graph = defineGraph({
      nodes: {
        ask: { type: "human", form: Even, next: { yes: "use", no: "drop" } },
        use: { type: "output", value: "{{ previous.n }}" },
        drop: { type: "output", value: "none" },
      },
    });
    const store = memoryStore();
    const runtime = createRuntime({ store });
    const { id } = await runtime.run(graph, "go");
    const answer = { choice: "yes", n: 1 };
    await expect(runtime.resume(id, { answer })).rejects.toThrow("must be even");
    await expect(createRuntime({ store }).resume(id, { answer })).rejects.toThrow("graphs: [graph]");
    expect(await runtime.resume(id, { answer: "no" })).toMatchObject({ output: "none" });
  });

  it.each([
    ["the output", { output: Even, nodes: { a: { type: "code", run: () => ({ n: 1 }) } } }],
    [
      "a result",
      {
        nodes: { a: { type: "map", over: [1], each: { type: "code", output: Even, run: () => ({ n: 1 }) } } },
      },
    ],
    ["a child's input", { nodes: { a: { type: "graph", file: echo(Even), with: { n: 1 } } } }],
    [
      "a child's output",
      {
        nodes: {
          a: {
            type: "graph",
            file: defineGraph({ output: Even, nodes: { b: { type: "output", value: { n: 1 } } } }),
          },
        },
      },
    ],
    ["a field", { state: { n: even }, nodes: { a: { type: "transform", value: 1, set: { n: 1 } } } }],
    [
      "the state",
      { state: z.object({ n: even, m: even }), nodes: { a: { type: "transform", value: 1, set: { n: 1 } } } },
    ],
    [
      "an item",
      {
        state: { n: { type: z.array(even), reduce: "append" } },
        nodes: { a: { type: "transform", value: 1, set: { n: 1 } } },
      },
    ],
    [
      "a shared field",
      {
        state: { n: even },
        nodes: {
          a: { type: "graph", share: "n", nodes: { b: { type: "transform", value: 1, set: { n: 1 } } } },
        },
      },
    ],
    [
      "an inherited tool's input",
      {
        tools: { t: { input: Even, run: () => 1 } },
        nodes: { a: { type: "graph", nodes: { b: { type: "tool", tool: "t", with: { n: 1 } } } } },
      },
    ],
  ])("checks %s, and the run can be read without it", async (_, definition) => {
    const store = memoryStore();
    const { id, error } = await run(defineGraph(definition), "go", { store });
    expect(error.message).toContain("must be even");
    expect(await createRuntime({ store }).get(id)).toMatchObject({ status: "failed", error });
  });
});

it("runs inline tools, reducers and children, also after an edit", async () => {
  const graphOf = (unit, form) =>
    defineGraph({
      name: "years",
      state: { most: { type: z.number().default(0), reduce: (a, b) => Math.max(a, b) } },
      tools: {
        year: {
          input: z.object({ at: z.string().transform((text) => new Date(text)) }),
          run: ({ at }) => at.getUTCFullYear(),
        },
        label: {
          graph: defineGraph({
            input: Even,
            nodes: { a: { type: "code", run: (_, { input }) => input.n + unit } },
          }),
        },
      },
      nodes: {
        all: {
          type: "map",
          over: ["2024-05-01", "2020-05-01"],
          each: { type: "tool", tool: "year", with: { at: "{{ item }}" }, set: { most: "{{ result }}" } },
          next: "ask",
        },
        ask: { type: "human", prompt: "?", form, next: "say" },
        say: { type: "tool", tool: "label", with: { n: "{{ state.most }}" } },
      },
    });
  const store = memoryStore();
  const { id } = await run(graphOf(" AD", Even), "go", { store });
  const graph = graphOf(" CE", Even.extend({ more: z.string() }));
  expect(await createRuntime({ store }).resume(id, { graph, answer: { n: 2 } })).toMatchObject({
    output: "2024 CE",
  });
});

describe("a rule on the whole of the state", () => {
  const writing = (state, ...patches) =>
    defineGraph({
      state,
      nodes: {
        write: {
          type: "code",
          writes: Object.keys(Object.assign({}, ...patches)),
          run: (_, { update }) => patches.forEach(update),
        },
      },
    });
  const range = z
    .object({ low: z.number().default(0), high: z.number().default(10), note: z.string().optional() })
    .refine(({ low, high }) => low <= high, { path: ["low"], message: "Above high" });
  const field = (type, reduce) => ({ it: { type, reduce } });
  const its = (...values) => values.map((it) => ({ it }));
  const message = z.object({ role: z.string(), content: z.string() });
  const isOrdered = ({ low, high }) => low <= high;

  it.each([
    ["append", field(z.array(z.string()).length(2), "append"), its("a", "b"), its("a", "b", "c")],
    ["sum", field(type("number <= 5"), "sum"), its(9, -5), its(3, 3)],
    ["messages", field(z.array(message).max(1), "messages"), its("Hi"), its("Hi", "Again")],
    ["merge", field(range, "merge"), its({ high: 99 }, { low: 50 }), its({ low: 5 }, { high: 1 })],
    ["Zod's object", range, [{ high: 99 }, { low: 50 }], [{ low: 5 }, { high: 1 }]],
    [
      "Valibot's object",
      withJsonSchema(v.pipe(v.object({ low: v.number(), high: v.number() }), v.check(isOrdered))),
      [{ low: 1 }],
      [{ low: 5 }, { high: 1 }],
    ],
  ])("is checked for %s, and a reader without the graph sees the same", async (_, state, good, bad) => {
    const store = memoryStore();
    expect((await run(writing(state, ...good), "go")).error).toBeUndefined();
    const { id, error } = await run(writing(state, ...bad), "go", { store });
    expect(error).toMatchObject({ code: "invalid-state", message: expect.stringContaining("ends with") });
    const seen = await createRuntime({ store }).get(id);
    expect([seen.error, seen.incomplete]).toEqual([error, undefined]);
  });

  it("fails the node that calls a child whose state breaks it", async () => {
    const file = writing(field(z.number().max(1), "sum"), { it: 2 });
    const nodes = {
      child: { type: "graph", file, with: { task: "go" }, on_failure: "skip", next: "why" },
      why: { type: "output", value: "{{ errors.child.code }}" },
    };
    const store = memoryStore();
    const { id, output } = await run(defineGraph({ nodes }), "go", { store });
    expect([output, (await createRuntime({ store }).get(id)).output]).toEqual([
      "invalid-state",
      "invalid-state",
    ]);
  });
});

it("refuses a write that Zod would change, while another field of the state is unwritten", async () => {
  const state = z.object({ a: z.string().trim(), b: z.string() });
  const graph = defineGraph({
    state,
    nodes: { a: { type: "transform", value: 1, set: { a: "{{ input.task }}" } } },
  });
  expect([(await run(graph, "x")).ok, (await run(graph, " x ")).error?.code]).toEqual([
    true,
    "invalid-state",
  ]);
});

it("says what to write in place of each function or schema that stands where data must", async () => {
  const tools = [{ inputSchema: z.object({}), execute() {} }];
  const graph = defineGraph({
    vars: z.object({}),
    state: { n: { reducer: () => 1 } },
    nodes: { a: { type: "agent", prompt: () => "", when: () => true, tools, next: () => "a" } },
  });
  const { diagnostics } = await load(graph).catch((error) => error);
  expect(Object.fromEntries(diagnostics.map(({ key, message }) => [key, message]))).toEqual({
    vars: expect.stringContaining("A schema can stand only"),
    "state.n.reducer": expect.stringContaining("reduce: function"),
    "nodes.a.prompt": expect.stringContaining("Write a template"),
    "nodes.a.when": expect.stringContaining("Write an expression"),
    "nodes.a.tools[0]": expect.stringContaining("Declare the tool"),
    "nodes.a.next": expect.stringContaining("from choice to node"),
  });
});
