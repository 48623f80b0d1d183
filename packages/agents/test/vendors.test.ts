import { expect, test, vi } from "vitest";
import { strictServer } from "../../providers/test/strict/server.ts";
import { VENDOR_PATHS } from "../../providers/test/strict/vendors/index.ts";
import { Home } from "./support.ts";

const KEY = "test-key-0123456789";
const LOOP = [
  { reasoning: "Look.", toolCalls: [{ name: "read", args: { path: "a/in/1.txt" } }] },
  { text: "Done." },
];

test.each([
  ["google", "GEMINI_API_KEY", "GEMINI_BASE_URL", VENDOR_PATHS.google],
  ["deepseek", "DEEPSEEK_API_KEY", "DEEPSEEK_BASE_URL", VENDOR_PATHS.deepseek],
  ["mistral", "MISTRAL_API_KEY", "MISTRAL_BASE_URL", VENDOR_PATHS.mistral],
  ["xai", "XAI_API_KEY", "XAI_BASE_URL", VENDOR_PATHS.xai],
  ["azure", "AZURE_OPENAI_API_KEY", "AZURE_OPENAI_ENDPOINT", VENDOR_PATHS.azure],
  ["anthropic", "ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL", ""],
])("an agent calls a tool on %s, with its usual variables", async (type, key, address, path) => {
  const home = new Home({ "a/in/1.txt": "Hello." });
  const vendor = await strictServer(LOOP);
  vi.stubEnv(key, KEY);
  vi.stubEnv(address, vendor.url + path);
  await home.lead({}, { a: { provider: { type, model: "test-model" }, tools: ["ag-tool-read"] } });
  expect((await home.outputs(1))[0]?.trim()).toBe("Done.");
  expect(JSON.stringify(vendor.requests.at(-1)?.headers)).toContain(KEY);
});

test("a vendor's key does not go to an api_base", async () => {
  const home = new Home({ "a/in/1.txt": "Hello." });
  const gateway = await strictServer();
  vi.stubEnv("OPENROUTER_API_KEY", KEY);
  await home.lead({}, { a: { provider: { type: "openrouter", model: "a/b", api_base: gateway.url } } });
  await home.outputs(1);
  expect(gateway.requests.map(({ headers }) => headers.authorization)).toEqual([undefined]);
});

test("a server's quirks apply", async () => {
  const home = new Home({ "a/in/1.txt": "Hello." });
  await home.lead({ text: "Hi." }, { a: {} }, { provider: { quirks: { stream_options: false } } });
  await home.outputs(1);
  expect(home.server.requests[0]?.body).not.toHaveProperty("stream_options");
});
