import { run } from "@graph/runtime";
import { expect, test } from "vitest";
import { type ProviderName, served } from "./calls.ts";
import { chatChunk } from "./strict/chat.ts";

/** $0.001 for each token of output. */
const PRICE = { input: 0, output: 1000 };

/** One call, to a vendor that answers with these events. */
async function call(name: ProviderName, events: object[], entry = {}, limits = {}, keys = {}) {
  const { provider, server } = await served(name, { events });
  const source = {
    graph: 1,
    models: { m: { provider: name, model: "model", price: PRICE, context: 1000, ...entry } },
    limits,
    nodes: { a: { type: "agent", model: "m", prompt: "x", ...keys } },
  };
  const { usage, error } = await run(source, "go", { providers: [provider] });
  return { error, cost: usage.cost, more: usage.unreported?.cost, requests: server.requests.length };
}

const message = (first: object, last?: object, blocks: object[] = []) => [
  { type: "message_start", message: { usage: { input_tokens: 1000, output_tokens: 1, ...first } } },
  ...[...blocks, { type: "text", text: "ok" }].flatMap((content_block, index) => [
    { type: "content_block_start", index, content_block },
    { type: "content_block_stop", index },
  ]),
  { type: "message_delta", delta: { stop_reason: "end_turn" }, usage: last },
  { type: "message_stop" },
];
const HAIKU = { model: "claude-haiku-4-5", price: undefined, context: undefined };
const SHORT = { max_tokens: 100 };

test("the count of output that a Messages reply starts with is not its bill", async () => {
  expect(await call("anthropic", message({}), {}, {}, SHORT)).toMatchObject({ cost: 0, more: 0.1 });
});

test("zeros at the end of a Messages reply do not undo its counts of input", async () => {
  const last = {
    input_tokens: 0,
    cache_creation_input_tokens: 0,
    cache_read_input_tokens: 1000,
    output_tokens: 100,
  };
  const events = message({ cache_creation_input_tokens: 1000 }, last);
  expect(await call("anthropic", events, HAIKU)).toMatchObject({ cost: 0.00285, more: undefined });
});

test.each([{}, { service_tier: "auto" }])(
  "Anthropic's prepaid tier has the list price, with %j",
  async (options) => {
    const events = message({ service_tier: "priority" }, { output_tokens: 100 });
    const { error, cost } = await call("anthropic", events, { ...HAIKU, options }, { max_cost: 1 });
    expect([error?.message, cost]).toEqual([undefined, 0.0015]);
  },
);

test("each use of a vendor's tool may have a fee, and all that are allowed may where none are counted", async () => {
  const more = async (name: ProviderName, events: object[], options: object) =>
    (await call(name, events, { options }, {}, SHORT)).more;
  const tools = [{ type: "web_search_20250305", name: "web_search" }];
  const search = { type: "server_tool_use", id: "srvtoolu_1", name: "web_search", input: {} };
  expect(await more("anthropic", message({}, { output_tokens: 5 }), { tools })).toBeUndefined();
  expect(await more("anthropic", message({}, { output_tokens: 5 }, [search, search]), { tools })).toBe(0.07);

  const response = [
    { type: "response.output_item.done", item: { type: "web_search_call", id: "ws_1" } },
    { type: "response.output_text.delta", delta: "ok" },
    { type: "response.completed", response: { usage: { input_tokens: 5, output_tokens: 5 } } },
  ];
  expect(await more("openai", response, { tools: [{ type: "web_search" }] })).toBe(0.035);

  const chunks = [
    { ...chatChunk({ content: "ok" }, "stop"), usage: { prompt_tokens: 5, completion_tokens: 5 } },
  ];
  expect(await more("openai-compatible", chunks, { web_search_options: {} })).toBe(0.35);
});

test("a server that fails inside its stream may have billed each request", async () => {
  const events = [{ error: { code: 500, message: "The upstream failed." } }];
  const { more, requests } = await call("openai-compatible", events, {}, { max_cost: 0.15 }, SHORT);
  expect([more, requests]).toEqual([0.1, 1]);
});

test("an answer with neither a reason nor usage is whole only if it is too short to have met what the cap left", async () => {
  const answer = (content: string) =>
    call("openai-compatible", [chatChunk({ content })], {}, { max_cost: 0.1 });
  expect((await answer("x".repeat(99))).error).toBeFalsy();
  expect((await answer("x".repeat(100))).error?.message).toContain("may have been cut off at 100 tokens");
});
