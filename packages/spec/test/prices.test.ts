import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { factsOf, priceOf } from "@graph/spec/plan";
import { describe, expect, it } from "vitest";

const listPrice = (provider, model, options?) => priceOf({ provider, model, options }, {});

describe("list prices", () => {
  it.each([
    ["openai", "gpt-4o-mini", 0.15, 0.6],
    ["openai", "gpt-4o-2024-08-06", 2.5, 10],
    ["openai", "gpt-4o-2024-05-13", 5, 15],
    ["anthropic", "claude-haiku-4-5-20251001", 1, 5],
    ["groq", "qwen/qwen3.8-27b", 0.8, 4],
    ["google", "gemini-2.5-flash", 0.3, 2.5],
    ["openrouter", "anthropic/claude-haiku-4.5", 1, 5],
    ["deepseek", "deepseek-v4-pro", 1.32, 3.96],
    ["mistral", "mistral-large-2512", 0.5, 1.5],
    ["xai", "grok-4.3", 1.25, 2.5],
    ["azure", "gpt-4o", 2.5, 10],
  ])("prices %s/%s", (provider, model, input, output) => {
    expect(listPrice(provider, model)).toMatchObject({ input, output });
  });

  it.each([
    ["openai", "gpt-4o-mini-ultra"],
    ["openai", "gpt-4o-mini-search-preview"],
    ["openai", "ft:gpt-4o-mini-2024-07-18:acme::1"],
    ["openai", "claude-opus-5"],
    ["openai", "o"],
    ["anthropic", "claude-haiku-4-5-max"],
    ["anthropic", "claude-opus-5-9"],
    ["anthropic", "constructor"],
    ["__proto__", "toString"],
    ["openai-compatible", "gpt-4o"],
    ["ollama", "llama3.2"],
    ["openrouter", "auto"],
    ["openrouter", "openrouter/auto"],
    ["openrouter", "openai/gpt-4o:online"],
  ])("does not guess at %s/%s", (provider, model) => {
    expect(listPrice(provider, model)).toBeUndefined();
  });

  it("has none for options that change the bill in a way that the table lacks", () => {
    expect(listPrice("anthropic", "claude-opus-5", { top_k: 5 })?.input).toBe(5);
    expect(listPrice("openai", "gpt-5", { service_tier: "priority" })?.tiers?.priority?.input).toBe(2.5);
    for (const options of [
      { service_tier: "auto" },
      { service_tier: null },
      { tools: [{ type: "web_search" }] },
      { prompt_cache_options: { ttl: "12h" } },
    ])
      expect(listPrice("openai", "gpt-5", options)).toBeUndefined();
  });

  it("holds behind no base_url but Azure's own", () => {
    const at = (model, baseUrl) => priceOf({ model, baseUrl }, {})?.input;
    expect(at("azure/gpt-4o", "https://acme.openai.azure.com/openai/v1")).toBe(2.5);
    expect(at("azure/gpt-4o", "https://gateway.example/acme.openai.azure.com/")).toBeUndefined();
    expect(at("openai/gpt-4o", "https://gateway.example/v1")).toBeUndefined();
  });
});

describe("a graph's own price", () => {
  const price = { input: 4, output: 8 };

  it("bills cache writes as the model's vendor does, unless it says otherwise", () => {
    const written = { cacheWrite: 5, longCacheWrite: 8 };
    expect(priceOf({ model: "anthropic/new", price }, {})).toMatchObject(written);
    expect(priceOf({ model: "gateway/claude-opus-5", price }, {})).toMatchObject(written);
    expect(priceOf({ model: "ollama/qwen3", price }, {})).toEqual({ ...price, isOwn: true });
    expect(priceOf({ model: "anthropic/new", price: { ...price, cacheWrite: 6 } }, {})?.cacheWrite).toBe(6);
  });

  it("holds for the same model under another name, unless that asks for another tariff", () => {
    const models = { cheap: { model: "acme/m", price } };
    expect(priceOf({ model: "acme/m" }, models)).toEqual({ ...price, isOwn: true });
    expect(priceOf({ model: "acme/m", options: { service_tier: "priority" } }, models)).toBeUndefined();
  });
});

describe("facts", () => {
  it("has a price and every fact for each model that Anthropic's SDK lists", () => {
    const file = createRequire(import.meta.url).resolve("@anthropic-ai/sdk/resources/messages/messages.js");
    const [union] = readFileSync(file.replace(/js$/, "d.ts"), "utf8").match(/export type Model = .*/) ?? [""];
    const names = union.match(/claude-[\w-]+/g) ?? [];
    expect(names.length).toBeGreaterThan(10);
    for (const name of names) {
      expect(listPrice("anthropic", name)?.longCacheWrite, name).toBeGreaterThan(0);
      expect(factsOf({ model: `anthropic/${name}` }), name).toEqual({
        context: expect.any(Number),
        maxOutput: expect.any(Number),
        thinking: expect.stringMatching(/budget|adaptive|either|always/),
        takesEffort: expect.any(Boolean),
      });
    }
  });

  it.each([
    ["claude-haiku-4-5", "budget", false],
    ["claude-opus-4-5", "budget", true],
    ["claude-sonnet-4-6", "either", true],
    ["claude-opus-4-7", "adaptive", true],
    ["claude-opus-5-6", "always", true],
    ["claude-3-haiku-20240307", "none", false],
  ])("knows how %s thinks", (model, thinking, takesEffort) => {
    expect(factsOf({ provider: "anthropic", model })).toMatchObject({ thinking, takesEffort });
  });

  it("knows a Claude or GPT model at any address, and no other", () => {
    const behind = (model) => factsOf({ provider: "openai-compatible", model, baseUrl: "http://gateway" });
    for (const name of ["anthropic/claude-haiku-4.5", "us.anthropic.claude-haiku-4-5-20251001-v1:0"])
      expect(behind(name)).toMatchObject({ context: 200_000, thinking: "budget" });
    expect(behind("gpt-5")).toMatchObject({ context: 400_000, maxInput: 272_000, maxOutput: 128_000 });
    expect(behind("gpt-oss-20b")).toEqual({});
  });

  it("lets an entry's context win", () => {
    expect(factsOf({ model: "openai/gpt-5", context: 8000 })).toEqual({
      context: 8000,
      maxOutput: 8000,
      thinking: "effort",
    });
  });

  it("knows which models reason beyond a request's limit", () => {
    expect(factsOf({ model: "xai/grok-4.7" }).thinksWithoutLimit).toBe(true);
    expect(factsOf({ model: "openrouter/x-ai/grok-4.7" }).thinksWithoutLimit).toBe(true);
    expect(factsOf({ model: "xai/grok-4.20-non-reasoning" }).thinksWithoutLimit).toBeUndefined();
  });
});
