import { deflateSync } from "node:zlib";
import { createRuntime, run } from "@graph/runtime";
import { calcPrice, findProvider } from "@pydantic/genai-prices";
import { afterEach, describe, expect, test, vi } from "vitest";
import { folder, graph, provider, recorder } from "./support.ts";

afterEach(() => vi.useRealTimers());

const vendor = (name, usage, reply = () => "ok") => ({ ...provider(reply, usage), name });

async function billed(model, usage, { entry = {}, keys = {}, reply = undefined } = {}) {
  const source = graph(
    { a: { type: "agent", prompt: "x", model: "m", ...keys } },
    { models: { m: { model, ...entry } } },
  );
  const result = await run(source, "go", { providers: [vendor(model.split("/")[0], usage, reply)] });
  expect(result.error).toBeFalsy();
  return [result.usage.cost, result.usage.unreported?.cost ?? 0];
}

const MILLION = { inputTokens: 1e6, outputTokens: 1e6 };

describe("a settled call", () => {
  test.each([
    ["anthropic", "anthropic", /./],
    ["openai", "openai", /^gpt-(5\.4|6-sol|4o)$/],
    ["google", "google", /^gemini-(2\.5-pro|3\.1-pro-preview)$/],
    ["xai", "x-ai", /^grok-4\.[37]$/],
  ])("on %s costs what genai-prices says, at any length", async (name, providerId, pattern) => {
    const ids = findProvider({ providerId }).models.flatMap(({ id }) => (pattern.test(id) ? id : []));
    expect(ids.length).toBeGreaterThan(1);
    for (const id of ids)
      for (const input of [1000, 100_000, 100_001, 200_000, 272_001]) {
        const [read, written, long] = name === "anthropic" ? [300, 500, 100] : [300, 0, 0];
        const usage = { cachedTokens: read, cacheWriteTokens: written, longCacheWriteTokens: long };
        const theirs = { cache_read_tokens: read, cache_write_tokens: written, cache_write_1h_tokens: long };
        const [cost] = await billed(`${name}/${id}`, { inputTokens: input, outputTokens: 70, ...usage });
        const price = calcPrice({ input_tokens: input, output_tokens: 70, ...theirs }, id, { providerId });
        expect(cost, `${id} at ${input}`).toBeCloseTo(price.total_price, 9);
      }
  });

  test("is priced in the tier that served it", async () => {
    const entry = { options: { service_tier: "priority" } };
    expect(await billed("openai/gpt-5", { ...MILLION, serviceTier: "priority" }, { entry })).toEqual([
      22.5, 0,
    ]);
    expect(await billed("openai/gpt-5", MILLION, { entry })).toEqual([11.25, 0]);
    expect(await billed("openai/gpt-5", { ...MILLION, serviceTier: "flex" })).toEqual([5.625, 0]);
    const own = { ...entry, price: { input: 1, output: 2 } };
    expect(await billed("acme/m", { ...MILLION, serviceTier: "priority" }, { entry: own })).toEqual([3, 0]);
  });

  test("has a range where the vendor does not name the tier, or count audio apart", async () => {
    const entry = { options: { service_tier: "priority" } };
    expect(await billed("google/gemini-2.5-flash", MILLION, { entry })).toEqual([2.8, 2.24]);
    const keys = { attach: [folder({ "a.wav": "RIFF" })("a.wav")] };
    expect(await billed("google/gemini-2.5-flash", MILLION, { keys })).toEqual([2.8, 0.7]);
  });

  test("in a tier without a price has no cost, and stops a run with a cap", async () => {
    const usage = { inputTokens: 10, outputTokens: 10, serviceTier: "scale" };
    expect((await billed("openai/gpt-5", usage))[0]).toBeNull();
    const model = vendor("openai", usage);
    const runtime = createRuntime({ providers: [model] });
    const nodes = { a: { type: "agent", prompt: "x", model: "openai/gpt-5" } };
    const { id, error } = await runtime.run(graph(nodes, { limits: { max_cost: 5 } }), "go");
    expect(error).toMatchObject({ code: "unpriced-model", message: expect.stringContaining('tier "scale"') });
    expect([(await runtime.resume(id)).ok, model.requests.length]).toEqual([true, 1]);
  });

  test.each([
    ["at a peak", "2030-01-02T02:00Z", "2030-01-02T02:01Z", [5.28, 0]],
    ["off peak", "2030-01-02T04:00Z", "2030-01-02T05:59Z", [2.64, 0]],
    ["on a Saturday", "2030-01-05T02:00Z", "2030-01-05T02:01Z", [2.64, 0]],
    ["across the start of a peak", "2030-01-02T00:59Z", "2030-01-02T01:01Z", [2.64, 2.64]],
  ])("%s has the price of its time", async (_, began, ended, expected) => {
    vi.useFakeTimers({ toFake: ["Date"], now: new Date(began) });
    const reply = () => {
      vi.setSystemTime(new Date(ended));
      return "ok";
    };
    expect(await billed("deepseek/deepseek-v4-pro", MILLION, { reply })).toEqual(expected);
  });
});

describe("a PDF's bytes", () => {
  const stream = (dictionary, text) => {
    const packed = deflateSync(text).toString("latin1");
    return `1 0 obj\n<< ${dictionary} /Filter /FlateDecode /Length ${packed.length} >>\nstream\n${packed}\nendstream\nendobj\n`;
  };
  const pages = (count) => `2 0 obj\n<< /Type /Pages /Count ${count} >>\nendobj\n`;

  test.each([
    ["one page", pages(1) + stream("", "(Hello) Tj"), 50_000, 52_000],
    ["forty pages", pages(40), 40 * 10_000, 600_000],
    ["pages that are listed in a compressed stream", stream("/Type /ObjStm", pages(40)), 400_000, 600_000],
    ["much text in few bytes", pages(1) + stream("", "word ".repeat(60_000)), 300_000, 400_000],
    ["a large picture", pages(1) + stream("/Subtype /Image", "\0".repeat(900_000)), 50_000, 55_000],
    ["more pages than a context holds", pages(400), 1e6, 1.01e6],
    [
      "a stream that cannot be read",
      `${pages(1)}<< /Filter /LZWDecode >>\nstream\nxx\nendstream`,
      1e6,
      1.01e6,
    ],
    ["no pages to be found", "nonsense", 1e6, 1.01e6],
  ])("are reserved for by what they hold: %s", async (_, body, least, most) => {
    const file = folder({ "a.pdf": Buffer.from(`%PDF-1.7\n${body}`, "latin1") })("a.pdf");
    const events = recorder();
    const node = { type: "agent", prompt: "x", model: "test/claude-opus-5", max_tokens: 10, attach: [file] };
    await run(graph({ a: node }), "go", { providers: [provider(["ok"])], ...events });
    const { tokens } = events.named("model_call")[0].reserved;
    expect(tokens).toBeGreaterThanOrEqual(least);
    expect(tokens).toBeLessThan(most);
  });
});
