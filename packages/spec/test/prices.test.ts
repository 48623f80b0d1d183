import { priceOf } from "@graph/spec/plan";
import { calcPrice, findProvider } from "@pydantic/genai-prices";
import { describe, expect, it } from "vitest";

const listPrice = (provider, model, options?) => priceOf({ provider, model, options }, {});

describe("list prices", () => {
  it("prices each vendor's models and their dated snapshots", () => {
    expect(listPrice("openai", "gpt-4o-mini")).toEqual({ input: 0.15, cachedInput: 0.075, output: 0.6 });
    expect(listPrice("anthropic", "claude-haiku-4-5-20251001")).toEqual({
      input: 1,
      cachedInput: 0.1,
      output: 5,
    });
    expect(listPrice("groq", "openai/gpt-oss-120b")).toMatchObject({ input: 0.15, output: 0.6 });
    expect(listPrice("openai", "gpt-4o-2024-08-06")).toMatchObject({ input: 2.5, output: 10 });
  });

  it("keeps the price of a snapshot that is dearer than its family", () => {
    expect(listPrice("openai", "gpt-4o-2024-05-13")).toMatchObject({ input: 5, output: 15 });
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
  ])("does not guess at %s/%s", (provider, model) => {
    expect(listPrice(provider, model)).toBeUndefined();
  });

  it("follows options that change the bill", () => {
    expect(listPrice("anthropic", "claude-opus-5", { top_k: 5 })?.input).toBe(5);
    expect(listPrice("anthropic", "claude-opus-5", { cache_control: { type: "ephemeral" } })?.input).toBe(10);
    expect(listPrice("openai", "gpt-5", { service_tier: "priority" })).toBeUndefined();
    expect(listPrice("openai", "gpt-5", { tools: [{ type: "web_search" }] })).toBeUndefined();
  });

  it.each(["openai", "anthropic", "groq"])(
    "is never below its source for %s, at any length",
    (providerId) => {
      let compared = 0;
      for (const { id } of findProvider({ providerId })?.models ?? []) {
        const price = listPrice(providerId, id, { cache_control: {} });
        if (!price) continue;
        for (const tokens of [1000, 150_000, 900_000])
          for (const kind of ["input_tokens", "cache_read_tokens", "cache_write_tokens"]) {
            const usage = { input_tokens: tokens, [kind]: tokens, output_tokens: 500 };
            const billed = calcPrice(usage, id, { providerId });
            if (!billed) continue;
            const rate = kind === "cache_read_tokens" ? (price.cachedInput ?? price.input) : price.input;
            const ours = (tokens * rate + 500 * price.output) / 1e6;
            expect(ours + 1e-9, `${id}, ${tokens} ${kind}`).toBeGreaterThanOrEqual(billed.total_price);
            compared++;
          }
      }
      expect(compared).toBeGreaterThan(100);
    },
  );
});
