import { expect, onTestFinished, test } from "vitest";
import { STARTUP_MS, startLlamaServer } from "../../providers/test/llama-server.ts";
import { Folder } from "./support.ts";

// The model is tiny and rambles, so each answer is held to an enum or a bounded number.
const GRAPH = `
graph: 1
input: { review: string }
models:
  local: { provider: openai-compatible, model: "\${LOCAL_MODEL}", base_url: "\${LOCAL_URL}" }
defaults: { model: local, temperature: 0, max_tokens: 300 }
nodes:
  rate:
    type: agent
    prompt: "Rate this review: {{ input.review }}"
    output:
      mood: happy|neutral|angry
      stars: { type: integer, minimum: 1, maximum: 5 }
    next: judge
  judge:
    type: gate
    rules:
      - { if: visit == 1, choice: again }
    prompt: "Is {{ results.rate.stars }} stars fair for a {{ results.rate.mood }} customer? Answer in three words."
    max_visits: 2
    on_exhausted: accept
    next: { accept: done, again: rate }
  done:
    type: output
    value: "{{ results.rate }}"
`;

test("a loop, a model gate and structured output run to their end on a real model", {
  timeout: STARTUP_MS + 180_000,
}, async () => {
  const server = await startLlamaServer();
  onTestFinished(() => server.stop());
  const folder = new Folder({
    "rate.graph.yaml": GRAPH,
    ".env": `LOCAL_MODEL=${server.model}\nLOCAL_URL=${server.baseUrl}\n`,
  });

  const { code, json, stderr } = await folder.graph("run", "rate", "-i", "I love this kettle.", "--json");
  expect(code, stderr).toBe(0);
  expect(["happy", "neutral", "angry"]).toContain(json.output.mood);
  expect([1, 2, 3, 4, 5]).toContain(json.output.stars);
  expect(json.visits.rate).toBeGreaterThanOrEqual(2);
  expect(json.usage.byNode.judge.outputTokens).toBeGreaterThan(0);
  expect(json.usage.cost).toBeNull();
});

test("a history of ten times its context is summarised once, and goes on in another process", {
  timeout: STARTUP_MS + 400_000,
}, async () => {
  const server = await startLlamaServer("chat", 2048);
  onTestFinished(() => server.stop());
  // Each message has more than 50 words, and so more than 50 tokens.
  const earlier = Array.from({ length: 410 }, (_, n) => ({
    role: n % 2 ? "assistant" : "user",
    content: `Note ${n}. ${"The parcel left the depot and is now on its way. ".repeat(5)}`,
  }));
  const folder = new Folder({
    "talk.graph.yaml": `
graph: 1
state:
  chat: { type: array, reduce: messages, scope: thread, default: ${JSON.stringify(earlier)} }
models:
  local: { provider: openai-compatible, model: ${server.model}, base_url: "${server.baseUrl}" }
limits: { max_model_calls: 5 }
nodes:
  reply:
    { type: agent, model: local, history: chat, prompt: "{{ input.task }}", temperature: 0, max_tokens: 30, on_max_tokens: answer }
`,
  });
  const say = async (text: string) => {
    const { code, json, stderr } = await folder.graph("run", "talk", "-i", text, "--thread", "t", "--json");
    expect(code, stderr).toBe(0);
    expect(json.output).not.toBe("");
    return json;
  };

  // The graph does not give the context: the server's refusal does. The summary and the answer follow.
  // The limit keeps the summary to two calls, since each takes long on a processor.
  expect((await say("Where is the parcel?")).usage.modelCalls).toBe(4);
  const { usage, state } = await say("Thank you.");
  expect([usage.modelCalls, state.chat.length]).toEqual([1, 414]);
});

test("an evaluation scores a real model, and a second one pays for nothing", {
  timeout: STARTUP_MS + 180_000,
}, async () => {
  const server = await startLlamaServer();
  onTestFinished(() => server.stop());
  const folder = new Folder({
    "mood.graph.yaml": `
graph: 1
input: { review: string }
models:
  local: { provider: openai-compatible, model: ${server.model}, base_url: "${server.baseUrl}" }
nodes:
  rate:
    type: agent
    model: local
    temperature: 0
    max_tokens: 60
    prompt: "Is this customer happy or angry? {{ input.review }}"
    output: { mood: happy|angry }
`,
    "reviews.csv":
      "review,mood\nI love this kettle.,happy\nIt leaks and I hate it.,angry\nA lovely gift.,happy\n",
    "mood.eval.yaml": `
eval: 1
data: reviews.csv
scores:
  right: { if: output.mood == row.mood }
  wrong: { if: output.mood != row.mood }
`,
  });

  const first = await folder.graph("eval", "--json");
  expect(first.code, first.stderr).toBe(0);
  const [{ scores, ...counts }] = first.json.variants;
  expect(counts).toMatchObject({ rows: 3, failed: 0, modelCalls: 3, cachedCalls: 0, cost: null });
  expect(scores.right.mean + scores.wrong.mean).toBeCloseTo(1);
  await server.stop();
  expect((await folder.graph("eval", "--json")).json.variants).toMatchObject([
    { scores, modelCalls: 0, cachedCalls: 3, cost: 0 },
  ]);
});
