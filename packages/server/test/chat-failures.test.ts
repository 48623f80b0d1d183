import { type Provider, ProviderError } from "@graph/runtime";
import { expect, test } from "vitest";
import { graphOf, serve } from "./support.ts";

const failing: Provider = {
  apiVersion: 1,
  name: "test",
  async *stream({ model }) {
    if (model === "keyless") throw new ProviderError("missing-key", "Set TEST_API_KEY.");
    if (model === "slow") throw new ProviderError("timeout", "No end to DRAFT.");
    const usage = { inputTokens: 1, outputTokens: 1 };
    yield { type: "finish", reason: "refusal", detail: "I cannot judge DRAFT", usage };
  },
};

const TAKING = { input: { task: "string" } };
const ASKED = { model: "g", messages: [{ role: "user", content: "hi" }] };
const asking = (model: string, rest: object = {}) => ({
  type: "agent",
  model: `test/${model}`,
  prompt: "p",
  ...rest,
});

async function failureOf(a: object): Promise<{ told: string; kept: string }> {
  const served = await serve(
    { "g.graph.json": graphOf({ a }, TAKING) },
    { runtime: { providers: [failing] } },
  );
  const { body, headers } = await served.send("POST v1/chat/completions", ASKED);
  const id = headers.get("x-run-id");
  const streamed = await served.send("POST v1/chat/completions", { ...ASKED, stream: true });
  expect(body.error.message).toContain(`Run ${id} failed at "a"`);
  return {
    told: body.error.message + streamed.body,
    kept: (await served.ok(`GET api/runs/${id}`)).error.message,
  };
}

test.each([
  ["command-failed", { type: "command", command: ["sh", "-c", "echo DRAFT >&2; exit 1"] }],
  ["model-refused", asking("refusing")],
  ["missing-key", asking("refusing", { fallback_models: ["test/keyless"] })],
  ["timeout", asking("slow")],
  ["invalid-input", { type: "map", over: "{{ dyn('DRAFT') }}", each: { type: "transform", value: 1 } }],
])("what a failure with the code %s quotes stays in the run", async (code, node) => {
  const { told, kept } = await failureOf(node);
  expect(told).toContain(`(${code})`);
  expect(told).not.toContain("DRAFT");
  expect(kept).toContain("DRAFT");
});

test.each([
  ["Not today.", { type: "output", fail: "Not today." }],
  ["Set TEST_API_KEY.", asking("keyless")],
  ["its timeout of 0.05 s.", { type: "command", command: ["sleep", "60"], timeout: 0.05 }],
])("a client is told %j", async (words, node) => {
  expect((await failureOf(node)).told).toContain(words);
});

test("a long number is refused only in a field that is read", async () => {
  const { send } = await serve({
    "g.graph.json": graphOf({ a: { type: "output", value: "Hello." } }, TAKING),
  });
  const sendWith = (rest: object) =>
    send(
      "POST v1/chat/completions",
      JSON.stringify({ ...ASKED, ...rest }).replaceAll('"LONG"', "9223372036854775807"),
    );
  const tools = [{ type: "function", function: { name: "f", parameters: { maximum: "LONG" } } }];
  const messages = [{ ...ASKED.messages[0], id: "LONG" }];
  expect((await sendWith({ seed: "LONG", tools, messages })).status).toBe(200);
  expect((await sendWith({ metadata: { thread: "LONG" } })).body.error.message).toContain(
    'at "metadata.thread" has more digits',
  );
});
