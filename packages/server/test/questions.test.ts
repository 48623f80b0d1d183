import { expect, onTestFinished, test, vi } from "vitest";
import { eventually, graphOf, type Loose, serve } from "./support.ts";

const valuesOf = ({ prompt, inserted }: Loose): string[] =>
  inserted.map((span: number[]) => prompt.slice(...span));

async function started(nodes: object, rest: object = {}, input: object = {}) {
  const { ok, send } = await serve({ "g.graph.json": graphOf(nodes, rest) });
  const run = await ok("POST api/runs", { path: "g.graph.json", id: "r", input });
  return { ok, send, run, questions: async () => (await ok("GET api/runs/r/questions")).questions };
}

test.each([
  ["**{{ input.a }}** to {{ input.b }}.", "1*2", "", ["1*2", ""]],
  ["{{ input.a }}{{ input.b }}", "x", "y", ["xy"]],
  ["No values.", "x", "y", []],
  // A value that has the author's words in it must not be able to pass for them.
  ["**{{ input.a }}** to {{ input.b }}.", "1** to 2", "3", ["**1** to 2** to 3."]],
])("the values in %j are found", async (prompt, a, b, values) => {
  const input = { a: "string", b: "string" };
  const { ok } = await started({ ask: { type: "human", prompt } }, { input }, { a, b });
  expect(valuesOf((await ok("GET api/waits")).waits[0])).toEqual(values);
});

test("a credential in a question is hidden, and the values are still found", async () => {
  vi.stubEnv("QUESTION_API_KEY", "sk-0123456789abcdefghij");
  onTestFinished(() => void vi.unstubAllEnvs());
  const models = { m: { provider: "openai", model: "m", api_key_env: "QUESTION_API_KEY" } };
  const { ok, questions } = await started(
    { ask: { type: "human", prompt: "Use {{ input.a }} for {{ 7 }}?" } },
    { input: { a: "string" }, models },
    { a: "sk-0123456789abcdefghij" },
  );
  for (const [question] of [await questions(), (await ok("GET api/waits")).waits])
    expect(valuesOf(question)).toEqual([`$\{QUESTION_API_KEY}`, "7"]);
});

test("each wait says how it ended, in a child and a map too", async () => {
  const ask = (more: object) => ({ type: "human", prompt: "Go?", next: { yes: [], no: [] }, ...more });
  const nodes = {
    late: { type: "graph", nodes: { ask: ask({ timeout: "20ms", on_timeout: "no" }) } },
    items: { type: "map", over: ["a", "b"], each: { type: "human", prompt: "{{ item }}?", timeout: "1d" } },
  };
  const { ok, questions } = await started(nodes, { start: ["late", "items"] });
  const at = async (node: string) => (await questions()).find((each: Loose) => each.node === node);
  await eventually(async () => expect((await at("late/ask")).outcome?.by).toBe("timeout"));
  const { wakeAt } = await ok("POST api/runs/r/answer", { answers: { [(await at("items/0")).id]: {} } });
  expect(await at("items/1")).toMatchObject({ deadline: wakeAt, inserted: [[0, 1]] });
  await ok("POST api/runs/r/cancel");
  expect([(await at("items/0")).outcome.by, (await at("items/1")).outcome.by]).toEqual(["person", "stopped"]);
});

test("Refuse goes through without the field that Pay must have", async () => {
  const { ok, send } = await started({
    ask: { type: "human", prompt: "Pay?", form: { amount: "number" }, next: { pay: "paid", refuse: "kept" } },
    paid: { type: "output", value: "{{ previous.amount }}" },
    kept: { type: "output", value: "Kept." },
  });
  expect((await send("POST api/runs/r/answer", { answer: "pay" })).body.code).toBe("invalid-answer");
  expect((await ok("POST api/runs/r/answer", { answer: "refuse" })).output).toBe("Kept.");
});

test("a resume or a change of state that is sent twice does not release the next pause", async () => {
  const paused = (next: string) => ({ type: "transform", value: 1, pause: "before", next });
  const nodes = { a: paused("b"), b: paused("c"), c: { type: "output", value: "{{ state.n }}" } };
  const { ok, send, run } = await started(nodes, { state: { n: "number" } });
  const answer = { answers: { [run.waiting[0].id]: {} }, set: { n: 3 } };
  const { updatedAt } = await ok("POST api/runs/r/answer", answer);
  expect((await send("POST api/runs/r/answer", answer)).body.code).toBe("already-answered");
  expect(await send("POST api/runs/r/resume", { updatedAt: updatedAt - 1 })).toMatchObject({
    status: 409,
    body: { code: "run-changed" },
  });
  expect((await ok("POST api/runs/r/resume", { updatedAt })).output).toBe(3);
});

test("a question that is asked again has a new deadline, and a fork lists only its own", async () => {
  const { ok, questions } = await started({
    ask: { type: "human", prompt: "Go?", next: { yes: "again" } },
    again: { type: "human", prompt: "Sure?", timeout: "20ms", retry: { count: 1, delay: "20ms" } },
  });
  await ok("POST api/runs/r/answer", { answer: "yes" });
  await eventually(async () => expect((await ok("GET api/runs/r")).status).toBe("failed"));
  const [, first, second] = await questions();
  expect([first.outcome.by, second.outcome.by]).toEqual(["timeout", "timeout"]);
  expect(second.deadline).toBeGreaterThanOrEqual(first.deadline + 40);
  await ok("POST api/runs/r/fork", { from: "again", id: "f" });
  expect((await ok("GET api/runs/f/questions")).questions[0].node).toBe("again");
});
