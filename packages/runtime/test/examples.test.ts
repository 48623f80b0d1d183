import { createRuntime, defineGraph } from "@graph/runtime";
import { runTests } from "@graph/runtime/testing";
import { bounds, check } from "@graph/spec";
import { renameNode } from "@graph/spec/edit";
import { describe, expect, test } from "vitest";
import { folder, graph, onTestModel, provider } from "./support.ts";

const TASK = "{{ input.task }}";
const PAIR = [{ prompt: "2 + 2", answer: 4 }];
const one = (node, rest = {}) =>
  graph({ ask: { type: "agent", prompt: TASK, ...node } }, { ...onTestModel, ...rest });
const lines = ({ messages }) => messages.map(({ role, content }) => `${role}: ${content}`);
const chat = { state: { chat: { type: "array", reduce: "messages", scope: "thread" } } };
const next = { yes: { to: [], description: "It is fine." }, no: [] };

async function play(source, replies, options = {}) {
  const model = provider(replies);
  const result = await createRuntime({ providers: [model] }).run(source, "now", options);
  return { result, requests: model.requests };
}

describe("examples are sent", () => {
  test("as earlier turns, and their text stays text", async () => {
    const examples = [...PAIR, { prompt: "{{ input.nothing }} {{", answer: "${EXAMPLE_VALUE}" }];
    const { requests } = await play(one({ examples }), ["ok"], { env: { EXAMPLE_VALUE: "filled" } });
    expect(lines(requests[0])).toEqual([
      "user: 2 + 2",
      "assistant: 4",
      "user: {{ input.nothing }} {{",
      "assistant: ${EXAMPLE_VALUE}",
      "user: now",
    ]);
    expect(requests[0]).toMatchObject({ examples: 2, cache: "system" });
  });

  test("with fields in the order of the schema, in a repair too", async () => {
    const node = {
      output: { why: "string", size: "small|large" },
      examples: [{ prompt: "ant", answer: { size: "small", why: "It is." } }],
    };
    const { requests } = await play(one(node), ["what?", { why: "", size: "large" }]);
    expect(requests.map((request) => lines(request)[1])).toEqual(
      Array(2).fill('assistant: {"why":"It is.","size":"small"}'),
    );
  });

  test("by a gate, in the form of its own question and answer", async () => {
    const examples = [
      { prompt: "now", answer: "yes" },
      { prompt: "never", answer: { reason: "Too late.", choice: "no" } },
    ];
    const { requests } = await play(one({ type: "gate", next, examples }), ["no"]);
    const [first, yes, , no, last] = requests[0].messages.map(({ content }) => content);
    expect(first).toBe(last);
    expect([yes, no]).toEqual([
      '{"choice":"yes","reason":"It is fine."}',
      '{"choice":"no","reason":"Too late."}',
    ]);
  });

  test("before a history, which never holds them", async () => {
    const model = provider(["first", "second"]);
    const runtime = createRuntime({ providers: [model] });
    const source = one({ history: "chat", examples: PAIR }, chat);
    await runtime.run(source, "a", { thread: "t" });
    const { state } = await runtime.run(source, "b", { thread: "t" });
    expect(lines(model.requests[1]).join("|")).toBe(
      "user: 2 + 2|assistant: 4|user: a|assistant: first|user: b",
    );
    expect(state.chat.map(({ content }) => content)).toEqual(["a", "first", "b", "second"]);
  });

  test("whole when old turns give way to them", async () => {
    const model = provider(() => "word ".repeat(300));
    const runtime = createRuntime({ providers: [model] });
    const examples = [{ prompt: "long ".repeat(1200), answer: "yes" }];
    const source = one({ history: "chat", max_context_tokens: 3000, examples }, chat);
    for (let turn = 0; turn < 6; turn++) await runtime.run(source, `turn ${turn}`, { thread: "t" });
    const last = model.requests.at(-1);
    expect(last.messages[0].content).toBe(examples[0].prompt);
    expect(last.messages[2].content).toContain("summary");
    const summaries = model.requests.filter((request) => !request.examples);
    expect(JSON.stringify(summaries)).not.toContain("long long");
  });

  test("with no cache asked for behind a system prompt that differs from run to run", async () => {
    const { requests } = await play(one({ system: TASK, examples: PAIR }), ["ok"]);
    expect(requests[0].cache).toBeUndefined();
  });

  test("from a graph in code", async () => {
    const defined = defineGraph({
      ...onTestModel,
      nodes: { ask: { type: "agent", prompt: TASK, examples: PAIR } },
    });
    expect(lines((await play(defined, ["ok"])).requests[0])).toHaveLength(3);
  });
});

describe("max_examples", () => {
  const examples = [
    { prompt: "My card was stolen", answer: "no" },
    { prompt: "Where is my refund?", answer: "yes" },
    { prompt: "我的卡被偷了，请帮忙", answer: "no" },
    { prompt: "My refunded card payment", answer: "yes" },
    { prompt: "It is fine.", answer: "yes" },
  ];
  async function sent(node, input) {
    const model = provider([node.type === "gate" ? "no" : "ok"]);
    await createRuntime({ providers: [model] }).run(one({ examples, ...node }), input);
    const [request] = model.requests;
    const asked = request.messages.filter(({ role }) => role === "user").slice(0, -1);
    return { request, prompts: asked.map(({ content }) => content.split("\n")[0]) };
  }

  test("sends the nearest, the nearest of all last, and asks for no cache", async () => {
    const { prompts, request } = await sent({ max_examples: 2 }, "WHERE are the refunds");
    expect(prompts).toEqual(["My refunded card payment", "Where is my refund?"]);
    expect([request.cache, request.examples]).toEqual([undefined, undefined]);
  });

  test.each([
    ["text with no spaces", {}, "你好我的卡被偷了", "我的卡被偷了，请帮忙"],
    [
      "a gate's prompt, without the words about its choices",
      { type: "gate", next },
      "stolen",
      "My card was stolen",
    ],
    ["the first, if none is alike", {}, "???", "My card was stolen"],
  ])("goes by %s", async (_, node, input, nearest) => {
    expect((await sent({ max_examples: 1, ...node }, input)).prompts).toEqual([nearest]);
  });

  test("keeps the order and the cache if all fit", async () => {
    const { prompts, request } = await sent({ max_examples: 5 }, "refund");
    expect([prompts, request.cache]).toEqual([examples.map(({ prompt }) => prompt), "system"]);
  });

  test("bounds a call by the longest examples", async () => {
    const [short, long] = [10, 5000].map((length) => ({ prompt: "x".repeat(length), answer: "y" }));
    const tokens = async (node) => bounds((await check(one({ prompt: "Hi", ...node }))).plan).tokens;
    expect(await tokens({ examples: [short, long, short], max_examples: 1 })).toBe(
      await tokens({ examples: [long] }),
    );
  });
});

test("examples count in the bounds and in what a call reserves", async () => {
  const examples = [{ prompt: "x".repeat(5000), answer: "y".repeat(3000) }];
  const tokens = async (node) => bounds((await check(one({ prompt: "Hi", ...node }))).plan).tokens;
  expect((await tokens({ examples })) - (await tokens({}))).toBeGreaterThan(8000);

  const limits = { maxTokens: 4000 };
  expect((await play(one({ max_tokens: 10 }), ["ok"], { limits })).requests).toHaveLength(1);
  const refused = play(one({ max_tokens: 10, examples }), ["ok"], { limits });
  expect(await refused.then(({ requests }) => requests)).toEqual([]);
});

test.each([
  [{ examples: [{ prompt: "a", answer: { b: 1 } }] }, /plain text/],
  [{ examples: [{ prompt: " ", answer: "b" }] }, /empty/],
  [{ examples: [{ prompt: "a" }] }, /answer/],
  [{ examples: [{ prompt: "a", answer: null }] }, /plain text|answer/],
  [{ examples: ["a"] }, /mapping/],
  [{ output: { size: "small|large" }, examples: [{ prompt: "a", answer: { size: "huge" } }] }, /small/],
  [{ output: { size: "small|large" }, examples: [{ prompt: "a", answer: "small" }] }, /could not give/],
  [{ next, examples: [{ prompt: "a", answer: "yse" }] }, /Did you mean "yes"/],
  [{ type: "gate", next, examples: [{ prompt: "a", answer: { choice: "maybe" } }] }, /could not give/],
  [
    { type: "gate", next, prompt: undefined, default: "no", examples: [{ prompt: "a", answer: "no" }] },
    /no "prompt"/,
  ],
])("a wrong example is one error: %j", async (node, message) => {
  const { diagnostics } = await check(JSON.stringify(one(node)));
  const errors = diagnostics.filter(({ severity }) => severity === "error");
  expect(errors.map((error) => error.message)).toEqual([expect.stringMatching(message)]);
});

test("a test file sees a node's examples among its requests", async () => {
  const expecting = (answer) => ({
    name: answer,
    input: "a",
    mock: { ask: "b" },
    expect: { requests: { ask: { $contains: { examples: [{ prompt: "2 + 2", answer }] } } } },
  });
  const file = folder({
    "sum.graph.yaml": one({ examples: PAIR }),
    "sum.test.yaml": { test: 1, cases: [expecting("4"), expecting("5")] },
  });
  expect(await runTests([file()])).toMatchObject({ diagnostics: [], passed: 1, failed: 1 });
});

test("renaming a node leaves the text of examples alone", () => {
  const examples = [{ prompt: "{{ results.ask }}", answer: "b" }];
  const renamed = JSON.parse(renameNode(JSON.stringify(one({ examples })), "ask", "other"));
  expect(renamed.nodes.other.examples).toEqual(examples);
});
