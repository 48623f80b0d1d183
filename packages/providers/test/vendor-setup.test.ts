import { allProviders, azure, google } from "@graph/providers";
import { type Provider, run } from "@graph/runtime";
import { afterEach, expect, test, vi } from "vitest";
import { ask, failure, providerAt, VENDORS } from "./calls.ts";
import { strictServer } from "./strict/server.ts";
import { VENDOR_PATHS } from "./strict/vendors/index.ts";

afterEach(() => vi.unstubAllEnvs());

function setEnv(variables: Record<string, string>): void {
  for (const [name, value] of Object.entries(variables)) vi.stubEnv(name, value);
}

const named = (name: string): Provider => allProviders().find((each) => each.name === name) as Provider;
const asking = (model: unknown): object => ({
  graph: 1,
  models: { m: model },
  nodes: { a: { type: "agent", model: "m", prompt: "Hi." } },
});

/** Notes where a request would have gone, and answers it with a refusal. */
function noting(urls: string[]): typeof fetch {
  return async (url) => {
    urls.push(String(url));
    return new Response("{}", { status: 404 });
  };
}

test.each([
  ["google", "GEMINI_API_KEY", "GEMINI_BASE_URL"],
  ["openrouter", "OPENROUTER_API_KEY", "OPENROUTER_BASE_URL"],
  ["deepseek", "DEEPSEEK_API_KEY", "DEEPSEEK_BASE_URL"],
  ["mistral", "MISTRAL_API_KEY", "MISTRAL_BASE_URL"],
  ["xai", "XAI_API_KEY", "XAI_BASE_URL"],
  ["azure", "AZURE_OPENAI_API_KEY", "AZURE_OPENAI_ENDPOINT"],
] as const)("%s reads %s and %s, and keeps the key from a graph's address", async (name, key, address) => {
  const { url, requests } = await strictServer();
  const base_url = url + VENDOR_PATHS[name];
  setEnv({ [address]: base_url });
  expect((await failure(ask(named(name)))).message).toContain(`Set ${key}.`);
  setEnv({ [key]: "from-env" });
  await ask(named(name));
  await run(asking({ provider: name, model: "m", base_url }), "", { providers: allProviders() });
  expect(requests.map(({ headers }) => headers.authorization ?? headers["api-key"])).toEqual([
    name === "azure" ? "from-env" : "Bearer from-env",
    undefined,
  ]);
});

test("each vendor has its own address by default", async () => {
  const urls: string[] = [];
  for (const name of VENDORS.filter((each) => each !== "azure"))
    await failure(ask(providerAt(name, "", { baseUrl: undefined, fetch: noting(urls) })));
  expect(urls).toEqual([
    "https://generativelanguage.googleapis.com/v1beta/openai/chat/completions",
    "https://openrouter.ai/api/v1/chat/completions",
    "https://api.deepseek.com/chat/completions",
    "https://api.mistral.ai/v1/chat/completions",
    "https://api.x.ai/v1/chat/completions",
  ]);
  expect((await failure(ask(azure({ apiKey: "key" })))).message).toContain("Set AZURE_OPENAI_ENDPOINT");
});

test("a run's own key wins over the process's, under any of its usual names", async () => {
  const { url, requests } = await strictServer();
  setEnv({ GEMINI_BASE_URL: url, GOOGLE_GENERATIVE_AI_API_KEY: "third" });
  await ask(google());
  setEnv({ GEMINI_API_KEY: "first" });
  await ask(google());
  await run(asking("google/m"), "", { providers: [google()], env: { GOOGLE_API_KEY: "the-run's" } });
  expect(requests.map(({ headers }) => headers.authorization)).toEqual([
    "Bearer third",
    "Bearer first",
    "Bearer the-run's",
  ]);
});

test("Grok is not taken for Groq", async () => {
  const outcome = await run(asking("grok/grok-4"), "", { providers: allProviders() }).catch((error) => ({
    error,
  }));
  expect(outcome.error?.message).toContain('Did you mean "xai"?');
});

const DATED = "/openai/deployments/test-model/chat/completions?api-version=2025-04-01-preview";

test.each([
  ["/", "", "/openai/v1/chat/completions"],
  ["/openai", "v1", "/openai/v1/chat/completions"],
  ["/openai/v1/", "2025-04-01-preview", "/openai/v1/chat/completions"],
  ["", "2025-04-01-preview", DATED],
  [DATED.replace("test-model", "other"), "", DATED],
])("Azure's endpoint %j with the version %j leads to %s", async (path, version, expected) => {
  const { url, requests } = await strictServer();
  setEnv({ AZURE_OPENAI_ENDPOINT: `${url}/azure${path}`, AZURE_OPENAI_API_VERSION: version });
  await ask(azure({ apiKey: "key" }));
  expect(requests.map((request) => request.path)).toEqual([`/azure${expected}`]);
});

test("a model's own target URI keeps its deployment, and a token from Entra is a bearer's", async () => {
  const { url, requests } = await strictServer();
  await ask(azure(), {
    model: "gpt-5-mini",
    baseUrl: `${url}/azure${DATED}`,
    apiKey: "eyJhbGc.eyJhdWQ.c2ln",
  });
  expect(requests).toMatchObject([
    { path: `/azure${DATED}`, headers: { authorization: "Bearer eyJhbGc.eyJhdWQ.c2ln" } },
  ]);
  expect(requests[0]?.headers).not.toHaveProperty("api-key");
});

test("a model's quirks reach its provider, and win over the provider's own", async () => {
  const { url, requests } = await strictServer();
  const quirks = { stream_options: false, max_tokens_field: "max_tokens" };
  const { ok } = await run(asking({ provider: "ollama", model: "m", quirks }), "", {
    providers: [providerAt("ollama", url, { quirks: { maxTokensField: "max_completion_tokens" } } as object)],
  });
  expect([ok, Object.keys(requests[0]?.body)]).toEqual([true, ["model", "messages", "max_tokens", "stream"]]);
});

test.each([
  ["ollama", { streamOptions: false }, /"streamOptions" is not a key here. Did you mean "stream_options"/],
  ["ollama", { call_ids: "nin" }, /"call_ids" must be any, plain or nine.*Did you mean "nine"/],
  ["ollama", { think_tags: "open" }, /"think_tags" must be true or false or opened/],
  ["openai", { stream_options: false }, /"stream_options" is for a Chat Completions server/],
])("%s with the quirks %j does not load", async (provider, quirks, message) => {
  await expect(run(asking({ provider, model: "m", quirks }), "", { dryRun: true })).rejects.toThrow(message);
});
