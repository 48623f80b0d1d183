// The bodies follow each vendor's reference on errors, and what its users have reported in public issue threads.
import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { fromAiSdk } from "@graph/providers";
import { run } from "@graph/runtime";
import { expect, test, vi } from "vitest";
import { ask, failure, KEY, PROTOCOLS, providerAt, served } from "./calls.ts";
import { strictServer } from "./strict/server.ts";

const usual = (message: string, rest = {}) => ({ error: { message, ...rest } });
const google = (code: number, message: string, ...details: object[]) => [usual(message, { code, details })];
const quota = (quotaId: string) => ({ violations: [{ quotaId }] });
const xai = (error: string) => ({ code: "Client specified an invalid argument", error });
const routed = (code: number, raw: unknown) =>
  usual("Provider returned error", { code, metadata: { provider_name: "Upstream", raw } });

async function refused(status: number, body: unknown, headers?: Record<string, string>) {
  const { provider } = await served("openai-compatible", { http: { status, body, headers } });
  return failure(ask(provider, { maxTokens: 8000 }));
}

const SHAPES: [string, unknown, string][] = [
  ["Google", google(400, "Unknown name"), "Unknown name"],
  ["xAI", xai("Argument not supported"), "Argument not supported"],
  ["OpenRouter", routed(400, JSON.stringify(usual("Bad id"))), "Provider returned error [Upstream]: Bad id"],
  ["OpenRouter, in words", routed(400, "Bad id"), "Provider returned error [Upstream]: Bad id"],
  [
    "Mistral",
    {
      object: "error",
      message: { detail: [{ loc: ["body", "seed"], msg: "Not permitted", input: "mine" }] },
    },
    "body.seed: Not permitted",
  ],
  ["vLLM", { detail: [{ loc: ["a"], msg: "Missing" }, { msg: "Too low" }] }, "a: Missing; Too low"],
  ["a gateway", usual(JSON.stringify(google(400, "Unknown name"))), "Unknown name"],
  ["plain text", "No <think> tags", "No <think> tags"],
  ["an unknown shape", { problem: "odd" }, '{"problem":"odd"}'],
];

test.each(SHAPES)("every provider shows the reason from %s", async (_, body, reason) => {
  const { url } = await strictServer({ http: { status: 400, body } });
  const sdk = fromAiSdk("sdk", createOpenAICompatible({ name: "sdk", baseURL: `${url}/v1` }));
  for (const provider of [...PROTOCOLS.map((name) => providerAt(name, url)), sdk])
    expect((await failure(ask(provider))).message).toContain(`(HTTP 400: ${reason})`);
});

test.each<[number, unknown]>([
  [400, usual("input length and `max_tokens` exceed context limit: 198000 + 8000 > 200000")],
  [413, usual("Request exceeds the maximum size", { type: "request_too_large" })],
  [400, usual("Your input exceeds the context window of this model.")],
  [400, usual("Input tokens exceed the configured limit of 272000 tokens.")],
  [
    400,
    google(400, "The input token count (1196265) exceeds the maximum number of tokens allowed (1048575)."),
  ],
  [400, usual("This endpoint's maximum context length is 8192 tokens.")],
  [400, routed(400, JSON.stringify(usual("prompt is too long: 210000 tokens > 200000 maximum")))],
  [400, usual("Too big", { metadata: { error_type: "context_length_exceeded" } })],
  [400, { message: "Prompt contains 40000 tokens, too large for model with 32768 maximum context length" }],
  [400, xai("This model's maximum prompt length is 131072 but the request contains 537812 tokens.")],
  [400, usual("Please reduce the length of the messages or completion.")],
  [400, { error: "the input length exceeds the context length" }],
  [400, usual("the request exceeds the available context size, try increasing it")],
  [500, usual("Context size has been exceeded.")],
  [400, usual("The decoder prompt (length 9000) is longer than the maximum model length of 8192.")],
  [400, usual("However, the model's context length is only 8192 tokens")],
  [413, "<html><title>413 Request Entity Too Large</title></html>"],
])("%i %j is too long for the context", async (status, body) => {
  expect(await refused(status, body)).toMatchObject({
    code: "context-too-long",
    retryable: false,
    unbilled: true,
  });
});

const EXCEEDED = "You exceeded your current quota, please check your plan and billing details.";

test.each<[string, number, unknown]>([
  ["rate-limited", 429, google(429, EXCEEDED, quota("GenerateRequestsPerMinutePerProjectPerModel"))],
  ["quota-spent", 429, google(429, EXCEEDED, quota("GenerateRequestsPerDayPerProjectPerModel-FreeTier"))],
  ["quota-spent", 429, google(429, `${EXCEEDED} Quota exceeded for metric: requests, limit: 0, model: m`)],
  ["rate-limited", 429, usual("on tokens per minute (TPM): Limit 6000, Used 5000, Requested 2000.")],
  ["quota-spent", 429, usual("on tokens per day (TPD): Limit 100000, Used 97050, Requested 3619.")],
  ["bad-request", 429, usual("Request too large for this model.")],
  ["bad-request", 429, usual("Request too large on tokens per min (TPM): Limit 30000, Requested 342389.")],
  ["rate-limited", 429, usual("Rate limit exceeded: free-models-per-min.")],
  ["quota-spent", 429, usual("Rate limit exceeded: free-models-per-day.")],
  ["quota-spent", 429, xai("Your team has either used all available credits or reached its limit.")],
  ["quota-spent", 429, { error: "you've reached your hourly usage limit" }],
  ["rate-limited", 429, usual("Rate limit of 30,000 input tokens per minute. Reduce the prompt length.")],
  ["rate-limited", 402, usual("Retry later.", { metadata: { reason: "in_flight_budget_exhausted" } })],
  ["quota-spent", 402, usual("Insufficient Balance")],
  ["quota-spent", 403, usual("Key limit exceeded.")],
  ["bad-request", 403, usual("This model requires moderation. Your input was flagged.")],
  ["bad-request", 400, usual("`max_tokens` must be at most `8192`, which is less than the `context_window`")],
  ["auth-failed", 400, google(400, "API key not valid. Please pass a valid API key.")],
  ["auth-failed", 400, xai("Incorrect API key provided: xa***yz.")],
  ["model-not-found", 400, usual("Model Not Exist")],
  ["model-not-found", 400, { object: "error", message: "Invalid model: m", type: "invalid_model" }],
  ["model-not-found", 400, usual("m is not a valid model ID")],
  ["overloaded", 498, usual("Capacity exceeded")],
])("%s is the code of %i %j", async (code, status, body) => {
  const retryable = code === "rate-limited" || code === "overloaded";
  expect(await refused(status, body)).toMatchObject({ code, retryable, unbilled: true });
});

test("a request above the allowance of a minute says whether max_tokens is the cause", async () => {
  const groq = (requested: number) =>
    refused(
      413,
      usual(
        `Request too large on tokens per minute (TPM): Limit 6000, Requested ${requested}, please reduce`,
        {
          code: "rate_limit_exceeded",
        },
      ),
    );
  expect((await groq(8100)).message).toContain(
    "max_tokens of 8000. Set max_tokens on the node to 5900 or less",
  );
  expect((await groq(20_000)).message).toContain("Send less");
});

const NOW = Date.UTC(2030, 0, 1);

test.each<[number | undefined, unknown, Record<string, string>?]>([
  [7500, google(429, "Please retry in 9s.", { retryDelay: "7.5s" })],
  [62_500, usual("Please try again in 1m2.5s. Need more?")],
  [340, usual("Please try again in 340ms.")],
  [6000, usual("Please retry after 6 seconds. Go to the portal.")],
  [3000, usual("Slow down.", { metadata: { headers: { "X-RateLimit-Reset": String(NOW + 3000) } } })],
  [2000, usual("Please try again in 9s."), { "retry-after": "2" }],
  [
    1500,
    usual("Slow down."),
    {
      "x-ratelimit-remaining-requests": "9",
      "x-ratelimit-reset-requests": "6m0s",
      "x-ratelimit-remaining-tokens": "0",
      "x-ratelimit-reset-tokens": "1.5s",
    },
  ],
  [4000, usual("Slow down."), { "anthropic-ratelimit-requests-reset": "2030-01-01T00:00:04Z" }],
  [undefined, usual("Please try again in a moment.")],
])("a wait of %s ms is read from %j and %j", async (retryAfterMs, body, headers) => {
  const now = vi.spyOn(Date, "now").mockReturnValue(NOW);
  const error = await refused(429, body, headers).finally(() => now.mockRestore());
  expect(error).toMatchObject({ code: "rate-limited", retryAfterMs });
});

test("a refused key shows the reason, and no piece of the key", async () => {
  const pieces = `****${KEY.slice(-4)} or tes...789 or ${KEY.slice(-6)} with hash 5f2b9c0d1e3a4b6c7d8e`;
  const { message } = await refused(401, usual(`Your key ${pieces} has expired`));
  expect(message).toContain("Your key [hidden] or [hidden] or [hidden] with hash [hidden] has expired");
});

test.each([
  ["URL/team/v1?key=private-query", "URL/team/v1 "],
  ["URL/0123456789abcdefprivate0/v1", "URL/…/v1 "],
  ["${GATEWAY}", "${GATEWAY} "],
  ["URL/${TEAM}/v1", "URL/${TEAM}/v1 "],
])("an error names the model, and the address %s without its secrets", async (written, shown) => {
  const url = "http://127.0.0.1:9999";
  const fetch = async (input: unknown) => new Response(`Cannot POST ${input}`, { status: 404 });
  const models = { m: { model: "openai-compatible/tiny", base_url: written.replace("URL", url) } };
  const { error } = await run(
    { graph: 1, models, nodes: { a: { type: "agent", model: "m", prompt: "Go." } } },
    "go",
    {
      providers: [providerAt("openai-compatible", url, { fetch })],
      env: { GATEWAY: "http://private.test/private-path", TEAM: "private-team" },
    },
  );
  expect(error?.message).toContain(`openai-compatible/tiny at ${shown.replace("URL", url)}`);
  expect(error?.message).toContain("Cannot POST");
  expect(error?.message).not.toContain("private");
});
