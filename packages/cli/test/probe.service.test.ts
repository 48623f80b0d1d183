import { expect, test } from "vitest";
import { strictServer } from "../../providers/test/strict/server.ts";
import { VENDOR_PATHS } from "../../providers/test/strict/vendors/index.ts";
import { writtenEntry } from "../src/probing/entry.ts";
import { Probe } from "../src/probing/probe.ts";
import { subjectOf } from "../src/probing/subject.ts";
import { capable, refusal } from "./probed-model.ts";
import { Folder } from "./support.ts";

/** Probes a stand-in that answers as a capable model would, wherever `differs` gives nothing. */
async function probe(differs = (_body, _usual) => undefined, { entry = {}, terms = {}, path = "/v1" } = {}) {
  const server = await strictServer(({ body }) => differs(body, capable(body)) ?? capable(body));
  const given = { provider: "openai-compatible", model: "m", baseUrl: server.url + path, ...entry };
  const signal = new AbortController().signal;
  const report = await new Probe(
    { alias: "main", entry: given, models: {} },
    { maxCost: 0.25, needsPrice: false, timeoutSeconds: 20, signal, ...terms },
  ).run();
  const odd = report.checks.filter(({ status }) => status !== "works");
  return {
    ...report,
    server,
    odd: Object.fromEntries(odd.map(({ name, status }) => [name, status])),
    quirks: writtenEntry(report.entry).quirks,
  };
}

const hasResult = (body) => body.messages.some(({ role }) => role === "tool");

const HIDDEN_THOUGHTS = { thinking: "unsure" };

test.each([
  ["openai-compatible/m", "/v1", {}, {}],
  ["openai/gpt-5", "/v1", { options: { service_tier: "default" } }, {}],
  ["anthropic/claude-haiku-4-5", "", {}, {}],
  ["anthropic/claude-opus-5", "", {}, {}],
  ["google/test-model", VENDOR_PATHS.google, {}, HIDDEN_THOUGHTS],
  ["azure/test-model", VENDOR_PATHS.azure, {}, HIDDEN_THOUGHTS],
  ["openrouter/test-model", VENDOR_PATHS.openrouter, {}, {}],
  ["deepseek/test-model", VENDOR_PATHS.deepseek, {}, {}],
  ["mistral/test-model", VENDOR_PATHS.mistral, {}, {}],
  ["xai/test-model", VENDOR_PATHS.xai, { context: 256_000, price: { input: 0.2, output: 0.5 } }, {}],
])("%s passes in six calls under the usual cap", async (model, path, more, expected) => {
  const entry = { provider: undefined, model, price: { input: 5, output: 25 }, ...more };
  const { problem, odd, spent, server } = await probe(undefined, { entry, path });
  expect([problem, odd, server.refusals, spent.modelCalls]).toEqual([undefined, expected, [], 6]);
  const { input, output } = entry.price;
  expect(spent.cost / ((spent.inputTokens * input + spent.outputTokens * output) / 1e6)).toBeCloseTo(1, 0);
});

test.each([
  ["/v1beta/openai", { tool_schemas: "openapi" }],
  ["/api/v1", { thinking_field: "reasoning" }],
  ["/azure/openai/v1", { max_tokens_field: "max_completion_tokens", thinking_field: "reasoning_effort" }],
  ["/deepseek", { response_format: "json_object" }],
  ["/mistral/v1", { stream_options: false }],
  ["/xai/v1", { max_tokens_field: "max_completion_tokens" }],
])("the vendor at %s, taken for any server, is mended with %j", async (path, expected) => {
  const { odd, quirks } = await probe(undefined, { path });
  expect(new Set(Object.values(odd))).toEqual(new Set(["mended"]));
  expect(quirks).toMatchObject(expected);
});

test.each([
  [
    "refuses max_tokens",
    (body) => body.max_tokens && refusal("Use 'max_completion_tokens' instead."),
    { reply: "mended" },
    { max_tokens_field: "max_completion_tokens" },
  ],
  [
    "refuses two fields, and does not say which",
    (body) => (body.max_tokens || body.stream_options) && refusal("No."),
    { reply: "mended", usage: "fails" },
    { stream_options: false, max_tokens_field: "max_completion_tokens" },
  ],
  [
    "ignores max_tokens",
    ({ max_tokens, ...rest }) => capable(rest),
    { "token-limit": "mended" },
    { max_tokens_field: "max_completion_tokens" },
  ],
  [
    "wants ids of nine characters",
    (body) =>
      body.messages.some(({ tool_call_id: id }) => id && id.length !== 9) && refusal("Bad tool call id"),
    { tools: "mended" },
    { call_ids: "nine" },
  ],
  [
    "takes only part of JSON Schema",
    (body) => JSON.stringify(body.tools ?? "").includes('"null"]') && refusal("Invalid value"),
    { tools: "mended" },
    { tool_schemas: "openapi" },
  ],
  [
    "refuses a schema for its answer",
    (body) => body.response_format?.type === "json_schema" && refusal("Unavailable"),
    {},
    { response_format: "json_object" },
  ],
  [
    "ignores a schema for its answer",
    (body) => body.response_format?.type === "json_schema" && { text: "Lovely." },
    { "structured-output": "mended" },
    { response_format: "json_object" },
  ],
  [
    "thinks only for reasoning_effort",
    (body, usual) => body.chat_template_kwargs && { text: usual.text },
    { thinking: "mended" },
    { thinking_field: "reasoning_effort" },
  ],
  [
    "refuses every way of asking for thought",
    (body) =>
      (body.chat_template_kwargs ||
        body.reasoning_effort ||
        body.reasoning ||
        body.thinking ||
        body.extra_body) &&
      refusal("No."),
    { thinking: "mended" },
    { thinking_field: "none" },
  ],
  [
    "has no tools",
    (body) => body.tools && refusal("No endpoints support tools", 404),
    { tools: "fails" },
    undefined,
  ],
  [
    "fails on tools",
    (body) => body.tools && refusal("tools need --jinja", 500),
    { tools: "fails" },
    undefined,
  ],
  ["never calls a tool", (body) => body.tools && { text: "In Oslo." }, { tools: "fails" }, undefined],
  [
    "never sees a tool's result",
    (body) => hasResult(body) && { text: "In Oslo." },
    { tools: "unsure" },
    undefined,
  ],
  [
    "writes no JSON",
    (body) => /Rate this/.test(JSON.stringify(body)) && { text: "Lovely." },
    { "structured-output": "fails" },
    undefined,
  ],
  ["does not think", (_, usual) => ({ ...usual, reasoning: undefined }), { thinking: "unsure" }, undefined],
  [
    "counts no tokens",
    (_, usual) => ({ ...usual, usage: { input: 0, output: 0 } }),
    { usage: "fails" },
    undefined,
  ],
])("a server that %s", async (_, differs, odd, quirks) => {
  const report = await probe((...given) => differs(...given) || undefined);
  expect([report.odd, report.quirks, report.problem]).toEqual([odd, quirks, undefined]);
});

test("a quirk of the user's own is taken back if it does harm", async () => {
  const { odd, quirks } = await probe(undefined, { entry: { quirks: { streamOptions: false } } });
  expect([odd, quirks]).toEqual([{ usage: "mended" }, { stream_options: true }]);
});

test("a model that thinks at length before any answer is given room", async () => {
  const { odd } = await probe((body) =>
    body.max_tokens < 4000 ? { reasoning: "Hm.", stop: "length" } : undefined,
  );
  expect(odd).toEqual({});
});

test("a setting gets no credit for a model's second thoughts", async () => {
  let asked = 0;
  const { odd, quirks } = await probe((body) =>
    body.response_format && asked++ === 0 ? { text: "Eh?" } : undefined,
  );
  expect([odd, quirks]).toEqual([{ "structured-output": "unsure" }, undefined]);
});

test.each([
  [401, "key", 1],
  [402, "quota", 1],
  [404, "name", 1],
  [429, "outage", 1],
  [503, "outage", 1],
  [500, "outage", 2],
])("HTTP %i is a problem of the %s, and of no feature", async (status, kind, requests) => {
  const headers = { "retry-after": status === 500 ? "0" : "60" };
  const { problem, checks, server } = await probe(() => ({
    http: { ...refusal("No.", status).http, headers },
  }));
  expect([problem.kind, server.requests.length]).toEqual([kind, requests]);
  expect(checks.filter((check) => check.status !== "untested")).toEqual([]);
});

test("an outage that begins halfway is not taken for a missing feature", async () => {
  let isDown = false;
  const { problem, odd } = await probe((body) => {
    isDown ||= body.tools !== undefined;
    return isDown ? refusal("Oops", 500) : undefined;
  });
  expect(problem.kind).toBe("outage");
  expect(odd).toEqual({ tools: "untested", "structured-output": "untested", thinking: "untested" });
});

test("a short rate limit is waited out, and a silent server is not", async () => {
  let refused = 0;
  expect((await probe(() => (refused++ === 2 ? refusal("Slow down", 429) : undefined))).odd).toEqual({});
  const { problem, spent } = await probe(() => ({ cut: "hang" }), { terms: { timeoutSeconds: 0.5 } });
  expect([problem.code, spent.unreported.calls]).toEqual(["timeout", 1]);
});

test("reasoning without a limit is tried until the usual cap is spent, but not under the user's own cap", async () => {
  const grok = {
    entry: { provider: "xai", model: "grok-4", price: { input: 3, output: 15 } },
    path: VENDOR_PATHS.xai,
  };
  const { problem, spent } = await probe(undefined, grok);
  expect([problem, spent.modelCalls]).toEqual([undefined, 6]);
  const capped = await probe(undefined, { ...grok, terms: { needsPrice: true } });
  expect([capped.problem.kind, capped.server.requests]).toEqual(["cap", []]);
  const dear = await probe((_, usual) => ({ ...usual, usage: { input: 10, output: 20_000 } }), grok);
  expect([dear.problem.kind, dear.spent.modelCalls]).toEqual(["cap", 1]);
});

test("all the tries share one cap", async () => {
  const entry = { price: { input: 0, output: 100 } };
  const dear = (body, usual) => ({ ...usual, usage: { input: 10, output: body.max_tokens } });
  const { problem, spent, server } = await probe(dear, { entry });
  const bill = server.requests.reduce((sum, { body }) => sum + body.max_tokens / 1e4, 0);
  expect(problem.kind).toBe("cap");
  expect(bill).toBeLessThanOrEqual(0.25);
  expect(spent.cost).toBeCloseTo(bill);
  await expect(probe(undefined, { terms: { needsPrice: true } })).rejects.toThrow("has no price");
});

test("an alias is printed as its graph could have it, and its key stays with its address", async () => {
  const local = {
    provider: "openai-compatible",
    model: "m",
    base_url: "$" + "{PLACE}",
    api_key_env: "LOCAL_KEY",
    price: { input: 1, cached_input: 0.5, output: 2 },
    context: 8000,
    rate: 5,
    options: { topK: 1 },
    quirks: { stream_options: false },
  };
  const models = { local, packaged: { plugin: "./provider.js", config: { a: 1 }, model: "m" } };
  const source = { graph: 1, models, nodes: { ask: { type: "agent", model: "local", prompt: "Well?" } } };
  const graph = `${new Folder({ "g.json": source, "provider.js": "" }).path}/g.json`;
  for (const [alias, written] of Object.entries(models))
    expect(writtenEntry((await subjectOf(alias, { graph })).entry)).toEqual(written);
  expect(
    (await subjectOf("local", { graph, baseUrl: "http://127.0.0.1:1" })).entry.apiKeyEnv,
  ).toBeUndefined();
  await expect(subjectOf("locl", { graph })).rejects.toThrow('Did you mean "local"');
  await expect(subjectOf("antropic/claude", {})).rejects.toThrow('Did you mean "anthropic"');
  await expect(subjectOf("m", { apiKeyEnv: "sk-123456" })).rejects.toThrow(/^(?!.*sk-1).*not the key/);
  expect((await subjectOf("Qwen/Qwen3", { baseUrl: "x" })).entry).toMatchObject({ model: "Qwen/Qwen3" });
});
