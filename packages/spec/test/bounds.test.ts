import { bounds } from "@graph/spec";
import { describe, expect, test } from "vitest";
import { checkWith, graph } from "./checking.ts";

const PRICED = [
  "models: { m: { model: test/m, price: { input: 1, output: 2 } }, dear: { model: test/d, price: { input: 10, output: 20 } } }",
  "defaults: { model: m, max_tokens: 100 }",
];
const agent = (id, rest = "") => `${id}: { type: agent, prompt: Go., ${rest} }`;
const gate = (id, again, done, rest = "") =>
  `${id}: { type: gate, prompt: Good?, repairs: 0, on_exhausted: done, next: { again: ${again}, done: ${done} }, ${rest} }`;

async function boundsOf(nodes, ...top) {
  const { plan, diagnostics } = await checkWith(graph(nodes, ...(top.length > 0 ? top : PRICED)));
  expect(diagnostics.filter(({ severity }) => severity === "error")).toEqual([]);
  return bounds(plan);
}

test.each([
  ["a chain", [agent("a", "next: b"), agent("b")], 2],
  ["a writer and a gate", [agent("w", "next: g"), gate("g", "w", "[]")], 7],
  ["a gate at the head", [gate("g", "fix", "[]"), agent("fix", "next: g")], 6],
  ["a gate by rules", [agent("w", "next: g"), gate("g", "w", "[]", "default: again")], 4],
  ["repairs", [agent("a", "output: { n: number }, repairs: 2")], 3],
  [
    "retries, repairs and fallbacks",
    [agent("a", "output: { n: number }, retry: 2, fallback_models: [dear]")],
    12,
  ],
  ["a handler's turns", ["a: { type: code, max_turns: 4, retry: 1 }"], 8],
  [
    "a map",
    ['m: { type: map, over: "{{ range(3) }}", max_items: 5, each: { type: agent, prompt: Go., retry: 1 } }'],
    10,
  ],
  ["a map of a fixed list", ["m: { type: map, over: [1, 2, 3], each: { type: agent, prompt: Go. } }"], 3],
  [
    "a map of loops",
    [
      `m: { type: map, over: [1, 2], each: { type: graph, nodes: { ${agent("w", "next: g")}, ${gate("g", "w", "[]")} } } }`,
    ],
    14,
  ],
  [
    "the dearer of two branches",
    [
      "g: { type: code, next: { l: a, r: b } }",
      agent("a", "retry: 2, next: z"),
      agent("b", "next: z"),
      agent("z"),
    ],
    4,
  ],
  [
    "both branches of a fork",
    [agent("s", "next: [a, b]"), agent("a", "next: z"), agent("b", "next: z"), agent("z")],
    4,
  ],
  [
    "a choice inside a loop",
    [
      gate("g", "pick", "[]"),
      "pick: { type: code, next: { l: a, r: b } }",
      agent("a", "next: z"),
      agent("b", "next: z"),
      agent("z", "next: g"),
    ],
    9,
  ],
  ["two gates on one loop", [agent("w", "next: g"), gate("g", "w", "h"), gate("h", "w", "[]")], 13],
  [
    "a renewed loop",
    [agent("plan", "reset: g, next: w"), agent("w", "next: g"), gate("g", "w", "h"), gate("h", "plan", "[]")],
    35,
  ],
  [
    "a loop that the outer gate renews",
    [agent("w", "next: g"), gate("g", "w", "h"), gate("h", "w", "[]", "reset: g")],
    31,
  ],
])("counts the model calls of %s", async (_, nodes, calls) => {
  expect((await boundsOf(nodes)).modelCalls).toBe(calls);
});

test("counts visits, also where branches meet again, and finally's calls", async () => {
  const nodes = [
    gate("g", "[a, b]", "out"),
    agent("a", "next: j"),
    agent("b", "next: j"),
    agent("j", "next: g"),
    "out: { type: output }",
  ];
  expect(await boundsOf(nodes, ...PRICED, "finally: { type: agent, prompt: Bye. }")).toMatchObject({
    visits: { g: 4, a: 3, b: 3, j: 3, out: 1 },
    steps: 14,
    modelCalls: 13,
    byNode: { g: { modelCalls: 3 }, finally: { modelCalls: 1 } },
  });
});

test("prices a call as a run reserves it, on the dearest model that a template can give", async () => {
  const input = 64 + 16 + "Go.".length;
  const noneLost = async (rest) => (await boundsOf(agent("a", rest))).noneLost;
  expect(await noneLost("")).toEqual({ tokens: input + 100, cost: (input + 200) / 1e6 });
  expect((await noneLost('model: "{{ input.task }}"')).cost).toBe((input * 10 + 2000) / 1e6);
  expect((await noneLost("model: anthropic/claude-haiku-4-5")).cost).toBe((input * 1.25 + 500) / 1e6);
});

test("counts three lost requests for each call in tokens and cost, and not in calls", async () => {
  const most = { modelCalls: 1, tokens: 4 * 183, cost: (4 * 283) / 1e6 };
  expect(await boundsOf(agent("a"))).toMatchObject({ ...most, byNode: { a: most }, unknown: [] });
});

const withModel = (keys) => [
  `models: { m: { model: test/m, price: { input: 1, output: 2 }, ${keys} } }`,
  "defaults: { model: m, max_tokens: 100 }",
  "tools: { t: {} }",
  "state: { chat: { reduce: messages } }",
];

test.each([
  ["a prompt of any size", 'a: { type: agent, prompt: "{{ input.task }}" }'],
  ["a system prompt of any size", agent("a", 'system: "{{ input.task }}"')],
  ["tools", agent("a", "tools: [t], max_turns: 3")],
  ["a history", agent("a", "history: chat")],
  ["a document", agent("a", "attach: [https://example.com/a.pdf]")],
  ["a handler's calls", "a: { type: code, max_turns: 4 }"],
  ["a gate", 'a: { type: gate, prompt: "{{ input.task }}", next: { x: [], y: [] } }'],
])("a model's context bounds a node with %s", async (_, node) => {
  const { modelCalls, noneLost, unknown } = await boundsOf(node, ...withModel("context: 5000"));
  expect(unknown).toEqual([]);
  expect(noneLost.tokens).toBeGreaterThanOrEqual(5100);
  expect(noneLost.tokens).toBeLessThanOrEqual(modelCalls * 10_000);
  expect(noneLost.cost).toBeGreaterThanOrEqual(0.0052);
  expect((await boundsOf(node, ...withModel(""))).cost).toBeNull();
});

test.each([
  ["{ max_completion_tokens: 3000 }", 3000],
  ["{ extra_body: { generationConfig: { maxOutputTokens: 3000 } } }", 3000],
  ["{ max_tokens: 10 }", 100],
  ["{ num_predict: -1 }", 5000],
  ["{ max_tokens: null }", 5000],
  ['{ max_tokens: "${LIMIT}" }', 5000],
  ["{ n: 3, max_tokens: 200 }", 600],
  ["{ thinking_budget: 900 }", 1000],
  ["{ reasoning: { max_tokens: 900 } }", 1000],
  ["{ thinking_budget: 0, metadata: { n: 50 } }", 100],
])("options %s allow %i tokens of output", async (options, output) => {
  const { noneLost } = await boundsOf(agent("a"), ...withModel(`context: 5000, options: ${options}`));
  expect(noneLost.tokens).toBe(83 + output);
});

test("names an option that takes the limit on output away", async () => {
  const { cost, unknown } = await boundsOf(agent("a"), ...withModel("options: { max_tokens: -1 }"));
  expect([cost, unknown[0].reason]).toEqual([
    null,
    'calls "m", whose options leave its output without a limit',
  ]);
});

test("a call stays within its model's limit on input, and takes the price of its size", async () => {
  const noneLost = async (model, prompt) =>
    (await boundsOf(`a: { type: agent, model: ${model}, prompt: "${prompt}" }`)).noneLost;
  expect((await noneLost("openai/gpt-5", "{{ input.task }}")).tokens).toBe(272_100);
  expect((await noneLost("openai/gpt-5.4", "Go.")).cost).toBe((83 * 2.5 + 100 * 15) / 1e6);
  expect((await noneLost("openai/gpt-5.4", "{{ input.task }}")).cost).toBe((1_050_000 * 5 + 2250) / 1e6);
});

test("a limit is too low only for a run that loses no request and whose prompts have a size", async () => {
  const warns = async (node, limit) => {
    const source = graph(node, ...withModel("context: 5000"), `limits: { max_cost: ${limit} }`);
    const { plan, diagnostics } = await checkWith(source);
    return [diagnostics.some(({ code }) => code === "over-budget"), bounds(plan).cost];
  };
  expect(await warns(agent("a"), 0.000283)).toEqual([false, 0.001132]);
  expect(await warns(agent("a"), 0.000282)).toEqual([true, 0.001132]);
  expect(await warns(agent("a", "tools: [t]"), 0.001)).toEqual([false, 0.001]);
});

describe("a graph that is a tool", () => {
  const files = {
    "two.graph.yaml": graph([agent("x", "model: dear, next: y"), agent("y", "model: dear")], ...PRICED),
    "free.graph.yaml": graph("x: { type: output }"),
    "unpriced.graph.yaml": graph(agent("x", "model: test/other")),
  };
  const boundsWith = async (nodes, file, limits = "{}") => {
    const top = withModel("context: 100").slice(0, 2);
    const source = graph(nodes, ...top, `tools: { g: { graph: ./${file}.graph.yaml } }`, `limits: ${limits}`);
    return bounds((await checkWith(source, files)).plan);
  };
  const calling = (id, rest = "") => `${id}: { type: tool, tool: g, with: { task: x }, ${rest} }`;

  test("counts once for each attempt of a tool node, also in a child", async () => {
    const once = await boundsWith(calling("a"), "two");
    expect(once).toMatchObject({ modelCalls: 2, steps: 4, noneLost: { cost: 0.00566 }, unknown: [] });
    const child = `b: { type: graph, nodes: { ${calling("c", "retry: 1")} } }`;
    expect(await boundsWith([calling("a", "next: b"), child], "two")).toMatchObject({
      modelCalls: 6,
      noneLost: { cost: 0.01698 },
    });
    const { byNode } = await boundsWith([calling("a", "next: b"), calling("b")], "unpriced");
    expect([byNode.a.cost, byNode.b.cost]).toEqual([null, null]);
  });

  test("that calls no model leaves only its caller's steps open", async () => {
    const most = await boundsWith(agent("a", "tools: [g]"), "free");
    expect(most).toMatchObject({ cost: expect.any(Number), steps: null, unknown: [] });
  });

  test("that a model calls is bounded by max_model_calls, each as the largest of any graph", async () => {
    const [node, limits] = [agent("a", "tools: [g]"), "{ max_model_calls: 10 }"];
    expect((await boundsWith(node, "two")).cost).toBeNull();
    expect(await boundsWith(node, "two", limits)).toMatchObject({
      modelCalls: 10,
      cost: 0.1132,
      noneLost: { cost: 0.0283, tokens: 2000 },
    });
    expect((await boundsWith(node, "unpriced", limits)).cost).toBeNull();
  });
});

test("a prompt's size is known if its values' types limit it", async () => {
  const asking = 'a: { type: agent, prompt: "{{ input.title }} {{ input.n }} {{ input.kind }}" }';
  const input = (title) => `input: { title: ${title}, n: number, kind: a|b }`;
  const { noneLost } = await boundsOf(asking, ...PRICED, input("{ type: string, maxLength: 50 }"));
  expect(noneLost.tokens).toBeLessThan(500);
  expect((await boundsOf(asking, ...PRICED, input("string"))).tokens).toBeNull();
});

test.each([
  [
    'prompt: "{{ input.task }}"',
    "tokens",
    "max_input_chars",
    'prompt: "{{ input.task }}", max_input_chars: 10',
    "",
  ],
  ["prompt: Go., model: test/other", "cost", "price", "prompt: Go., model: test/m", ""],
  [
    "prompt: Go., tools: [t]",
    "tokens",
    "limits.max_tokens",
    "prompt: Go., tools: [t]",
    "limits: { max_tokens: 900 }",
  ],
])("with %s, %s is unknown until %s is set", async (open, bound, key, settled, limits) => {
  const top = [...PRICED, "tools: { t: {} }"];
  expect(await boundsOf(`a: { type: agent, ${open} }`, ...top)).toMatchObject({
    [bound]: null,
    cost: null,
    unknown: [{ node: "a", key }],
  });
  expect(await boundsOf(`a: { type: agent, ${settled} }`, ...top, limits)).toMatchObject({
    tokens: expect.any(Number),
    cost: expect.any(Number),
  });
});

test.each([
  ["max_model_calls", 7],
  ["max_steps", 8],
  ["max_units", 20],
])("warns if the worst case passes %s", async (limit, worst) => {
  const codes = async (value) => {
    const source = graph(
      [agent("w", "units: 5, next: g"), gate("g", "w", "[]")],
      ...PRICED,
      `limits: { ${limit}: ${value} }`,
    );
    return (await checkWith(source)).diagnostics.map(({ code }) => code);
  };
  expect(await codes(worst)).not.toContain("over-budget");
  expect(await codes(worst - 1)).toContain("over-budget");
});

test.each([
  ["input.few", 4],
  ["input.many", 10],
  ["input.few + input.few", 10],
  ["results.plan.steps", 2],
  ["state.log", 10],
])("a map over %s has at most %i items", async (over, items) => {
  const list = (most, rest = "") => `{ type: [string], maxItems: ${most}, ${rest} }`;
  const { byNode } = await boundsOf(
    [
      agent("plan", `output: { steps: ${list(2)} }, next: m`),
      `m: { type: map, over: "{{ ${over} }}", max_items: 10, each: { type: agent, prompt: Go. } }`,
    ],
    ...PRICED,
    `input: { few: ${list(4)}, many: ${list(50)} }`,
    `state: { log: ${list(3, "reduce: append")} }`,
  );
  expect(byNode.m.modelCalls).toBe(items);
});
