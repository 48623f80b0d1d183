import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { anthropic, groq, ollama, openai, openaiCompatible } from "@graph/providers";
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
  setEnv({ [`${prefix}_API_KEY`]: "from-env" });
  const error = await failure(ask(create(), { baseUrl: server.url + base, apiKey: "" }));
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
    expect(server.requests).toMatchObject([
      { headers: { authorization: "Bearer own-key", "x-team": "blue" } },
    ]);
  },
);

const OPENAI_ENV = {
  OPENAI_API_KEY: "private-key",
  OPENAI_ADMIN_KEY: "private-admin",
  OPENAI_ORG_ID: "private-org",
  OPENAI_PROJECT_ID: "private-project",
  OPENAI_CUSTOM_HEADERS: "X-Gateway: private-gateway",
};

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
