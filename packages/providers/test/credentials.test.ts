import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createAnthropic } from "@ai-sdk/anthropic";
import { anthropic, fromAiSdk, groq, ollama, openai, openaiCompatible } from "@graph/providers";
import { run } from "@graph/runtime";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { ask, failure, PROVIDERS, providerAt, served } from "./calls.ts";
import { strictServer } from "./strict/server.ts";

function setEnv(variables: Record<string, string>): void {
  for (const [name, value] of Object.entries(variables)) vi.stubEnv(name, value);
}

beforeEach(() => {
  // Anthropic's SDK would otherwise find the developer's own profile.
  const folder = mkdtempSync(join(tmpdir(), "graph-anthropic-"));
  setEnv({ ANTHROPIC_CONFIG_DIR: folder });
  return () => rmSync(folder, { recursive: true });
});

afterEach(() => vi.unstubAllEnvs());

const KEYED = [
  ["OPENAI", openai, "/v1", "/v1/responses"],
  ["ANTHROPIC", anthropic, "", "/v1/messages"],
  ["GROQ", groq, "", "/openai/v1/chat/completions"],
] as const;

test.each(KEYED)(
  "%s: a missing key names its variable, and is found once set",
  async (prefix, create, base, path) => {
    const server = await strictServer();
    const provider = create();
    setEnv({ [`${prefix}_BASE_URL`]: server.url + base, [`${prefix}_API_KEY`]: " " });
    const error = await failure(ask(provider));
    expect(error).toMatchObject({ code: "missing-key", retryable: false, unbilled: true });
    expect(error.message).toContain(`Set ${prefix}_API_KEY.`);
    setEnv({ [`${prefix}_API_KEY`]: "from-env\n" });
    await ask(provider);
    expect(server.requests).toMatchObject([{ path, headers: { authorization: "Bearer from-env" } }]);
  },
);

test.each(KEYED)("%s: an empty key of the model's own does not fall back", async (prefix, create, base) => {
  const server = await strictServer();
  setEnv({ [`${prefix}_BASE_URL`]: server.url + base, [`${prefix}_API_KEY`]: "from-env" });
  const error = await failure(ask(create(), { apiKey: "" }));
  expect(error).toMatchObject({ code: "missing-key", message: expect.stringContaining("api_key_env") });
  expect(server.requests).toEqual([]);
});

test.each(PROVIDERS)(
  "%s prefers the request's address and key, and takes a name and headers",
  async (name) => {
    const { provider, server: unused } = await served(
      name,
      {},
      { name: "mine", headers: { "x-team": "blue" } },
    );
    const server = await strictServer();
    await ask(provider, {
      baseUrl: name.startsWith("openai") ? `${server.url}/v1/` : server.url,
      apiKey: "own-key",
    });
    expect(provider.name).toBe("mine");
    expect(unused.requests).toEqual([]);
    expect(server.requests).toMatchObject([{ headers: { authorization: "Bearer own-key" } }]);
    await ask(provider);
    expect(unused.requests).toMatchObject([{ headers: { "x-team": "blue" } }]);
  },
);

const OPENAI_ENV = {
  OPENAI_API_KEY: "private-key",
  OPENAI_ADMIN_KEY: "private-admin",
  OPENAI_ORG_ID: "private-org",
  OPENAI_PROJECT_ID: "private-project",
  OPENAI_CUSTOM_HEADERS: "X-Gateway: private-gateway",
};

const AMBIENT = {
  ...OPENAI_ENV,
  ANTHROPIC_API_KEY: "private-key",
  ANTHROPIC_AUTH_TOKEN: "private-token",
  ANTHROPIC_CUSTOM_HEADERS: "X-Gateway: private-gateway",
  ANTHROPIC_FEDERATION_RULE_ID: "private-rule",
  ANTHROPIC_ORGANIZATION_ID: "private-org",
  ANTHROPIC_IDENTITY_TOKEN: "private-jwt",
  GROQ_API_KEY: "private-key",
  OLLAMA_API_KEY: "private-key",
};

test.each(PROVIDERS)("%s sends a graph's address the key of its entry, and nothing else", async (name) => {
  setEnv(AMBIENT);
  const options = { apiKey: "private-option", headers: { "x-team": "private-team" } };
  const { provider } = await served(name, {}, options);
  const { url, requests } = await strictServer();
  const baseUrl = name.startsWith("openai") ? `${url}/v1` : url;
  const entry = { provider: name, model: "test-model", base_url: baseUrl };
  const graph = {
    graph: 1,
    models: { keyless: entry, keyed: { ...entry, api_key_env: "MINE" } },
    nodes: {
      a: { type: "agent", model: "keyless", prompt: "Hi.", next: "b" },
      b: { type: "agent", model: "keyed", prompt: "Hi." },
    },
  };
  expect(await run(graph, "", { providers: [provider], env: { MINE: "own-key" } })).toMatchObject({
    ok: true,
  });
  await provider.embed?.({ model: "e", texts: ["x"], baseUrl }, { signal: new AbortController().signal });
  expect(requests.map(({ headers }) => headers.authorization ?? headers["x-api-key"])).toEqual([
    undefined,
    "Bearer own-key",
    ...(provider.embed ? [undefined] : []),
  ]);
  expect(JSON.stringify(requests)).not.toContain("private");
});

test("a fallback at another address gets neither the first model's key nor the vendor's", async () => {
  setEnv(AMBIENT);
  const first = await strictServer({ http: { status: 404, body: {} } });
  const second = await strictServer({ http: { status: 401, body: {} } });
  const graph = {
    graph: 1,
    models: {
      one: { model: "openai/m", base_url: `${first.url}/v1`, api_key_env: "OPENAI_API_KEY" },
      two: { model: "openai/m", base_url: `${second.url}/v1` },
    },
    nodes: { a: { type: "agent", model: "one", fallback_models: ["two"], prompt: "Hi." } },
  };
  const { error } = await run(graph, "", { providers: [openai()] });
  expect(error?.message).toContain("api_key_env, since its base_url gets no other key");
  expect([first, second].map(({ requests }) => requests.map(({ headers }) => headers.authorization))).toEqual(
    [["Bearer private-key"], [undefined]],
  );
});

test("a package of the AI SDK does not send its own key to a graph's address", async () => {
  setEnv(AMBIENT);
  const { url, requests } = await strictServer();
  await ask(fromAiSdk("sdk", createAnthropic), { baseUrl: `${url}/v1` });
  expect([requests.length, JSON.stringify(requests).includes("private")]).toEqual([1, false]);
});

const movedTo = (location: string) => ({ http: { status: 307, body: "", headers: { location } } });

test.each([...PROVIDERS, "sdk"] as const)("%s follows a redirect only within its origin", async (name) => {
  const elsewhere = await strictServer();
  const server = await strictServer(
    ({ path }) =>
      [movedTo(path), { text: "Hello." }][server.requests.length - 1] ?? movedTo(elsewhere.url + path),
  );
  const provider = name === "sdk" ? fromAiSdk(name, createAnthropic) : providerAt(name, server.url);
  const request = name === "sdk" ? { baseUrl: `${server.url}/v1`, apiKey: "own-key" } : {};
  await ask(provider, request);
  expect(await failure(ask(provider, request))).toMatchObject({
    code: "redirected",
    retryable: false,
    unbilled: true,
  });
  expect([server.requests.length, elsewhere.requests]).toEqual([3, []]);
});

test("a model of Ollama's is not sent to OpenAI's own address", async () => {
  const fetch = vi.fn<typeof globalThis.fetch>();
  const error = await failure(ask(openai({ apiKey: "key", fetch }), { model: "ollama/llama3" }));
  expect([error.code, fetch.mock.calls]).toEqual(["request-not-sent", []]);
});

test("OpenAI gets its organisation, project and custom headers", async () => {
  setEnv(OPENAI_ENV);
  const { provider, server } = await served("openai", {}, { apiKey: undefined });
  await ask(provider);
  expect(server.requests[0]?.headers).toMatchObject({
    authorization: "Bearer private-key",
    "openai-organization": "private-org",
    "openai-project": "private-project",
    "x-gateway": "private-gateway",
  });
});

test.each([
  ["ollama", undefined],
  ["openai-compatible", undefined],
  ["groq", "Bearer groq-key"],
] as const)("%s gets nothing that is meant for OpenAI", async (name, authorization) => {
  setEnv({ ...OPENAI_ENV, GROQ_API_KEY: "groq-key" });
  const { provider, server } = await served(name, {}, { apiKey: undefined });
  await ask(provider);
  expect(JSON.stringify(server.requests[0]?.headers)).not.toContain("private");
  expect(server.requests[0]?.headers.authorization).toBe(authorization);
});

test("Anthropic takes a token in place of a key, and hides it", async () => {
  setEnv({ ANTHROPIC_AUTH_TOKEN: "a-token" });
  const http = { status: 403, body: { error: { message: "a-token may not" } } };
  const { provider, server } = await served("anthropic", { http }, { apiKey: undefined });
  expect((await failure(ask(provider))).message).toContain("[hidden] may not");
  expect(server.requests[0]?.headers.authorization).toBe("Bearer a-token");
});

test("Anthropic reports a profile that does not exist", async () => {
  setEnv({ ANTHROPIC_PROFILE: "absent" });
  const { provider } = await served("anthropic", {}, { apiKey: undefined });
  expect(await failure(ask(provider))).toMatchObject({
    code: "auth-failed",
    message: expect.stringContaining("absent"),
  });
});

test("Anthropic exchanges a workload identity once for many calls", async () => {
  setEnv({
    ANTHROPIC_FEDERATION_RULE_ID: "rule",
    ANTHROPIC_ORGANIZATION_ID: "org",
    ANTHROPIC_IDENTITY_TOKEN: "jwt",
  });
  const exchange = vi.fn(async () =>
    Response.json({ access_token: "minted", token_type: "Bearer", expires_in: 3600 }),
  );
  const { provider, server } = await served("anthropic", undefined, {
    apiKey: undefined,
    fetch: (url, init) => (String(url).endsWith("/oauth/token") ? exchange() : fetch(url, init)),
  });
  await ask(provider);
  await ask(provider);
  expect(exchange).toHaveBeenCalledOnce();
  expect(server.requests.map(({ headers }) => headers.authorization)).toEqual([
    "Bearer minted",
    "Bearer minted",
  ]);
});

test.each([
  [openai, { OPENAI_API_KEY: "key" }, "https://api.openai.com/v1/responses"],
  [anthropic, { ANTHROPIC_API_KEY: "key" }, "https://api.anthropic.com/v1/messages"],
  [groq, { GROQ_API_KEY: "key" }, "https://api.groq.com/openai/v1/chat/"],
  [
    groq,
    { GROQ_API_KEY: "key", GROQ_BASE_URL: "https://box.test/openai/v1/" },
    "https://box.test/openai/v1/chat/",
  ],
  [ollama, {}, "http://127.0.0.1:11434/v1/chat/"],
  [ollama, { OLLAMA_HOST: "0.0.0.0" }, "http://127.0.0.1:11434/v1/chat/"],
  [ollama, { OLLAMA_HOST: ":5000" }, "http://127.0.0.1:5000/v1/chat/"],
  [ollama, { OLLAMA_HOST: "box.test:80/llm" }, "http://box.test/llm/v1/chat/"],
  [ollama, { OLLAMA_HOST: "::1" }, "http://[::1]:11434/v1/chat/"],
  [ollama, { OLLAMA_HOST: "https://box.test/" }, "https://box.test/v1/chat/"],
  [ollama, { OLLAMA_HOST: "other.test", OLLAMA_BASE_URL: "http://box.test/v1" }, "http://box.test/v1/chat/"],
])("works out its address (%#)", async (create, env, address) => {
  setEnv(env as Record<string, string>);
  // This fetch only notes the address: nothing is sent.
  const fetch = vi.fn<typeof globalThis.fetch>(async () => new Response("", { status: 404 }));
  await failure(ask(create({ fetch })));
  expect(String(fetch.mock.calls[0]?.[0]).slice(0, address.length)).toBe(address);
});

test("a compatible server needs a usable address of its own", async () => {
  const server = await strictServer();
  setEnv({ OPENAI_BASE_URL: `${server.url}/v1` });
  const withPassword = providerAt("openai-compatible", server.url.replace("//", "//me:hunter2@"));
  const withoutScheme = providerAt("openai-compatible", server.url.replace("http://", ""));
  for (const provider of [openaiCompatible(), withPassword, withoutScheme]) {
    const error = await failure(ask(provider));
    expect(error).toMatchObject({ code: "bad-base-url", unbilled: true });
    expect(error.message).not.toContain("hunter2");
  }
  expect(server.requests).toEqual([]);
});
