import { bounds } from "@graph/spec";
import { expect, test } from "vitest";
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
  expect(await boundsOf(agent("a"))).toMatchObject({
    tokens: input + 100,
    cost: (input + 200) / 1e6,
    unknown: [],
  });
  expect((await boundsOf(agent("a", 'model: "{{ input.task }}"'))).cost).toBe((input * 10 + 2000) / 1e6);
  expect((await boundsOf(agent("a", "model: anthropic/claude-haiku-4-5"))).cost).toBe((input + 500) / 1e6);
});

test("a prompt's size is known if its values' types limit it", async () => {
  const asking = 'a: { type: agent, prompt: "{{ input.title }} {{ input.n }} {{ input.kind }}" }';
  const input = (title) => `input: { title: ${title}, n: number, kind: a|b }`;
  expect((await boundsOf(asking, ...PRICED, input("{ type: string, maxLength: 50 }"))).tokens).toBeLessThan(
    500,
  );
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
