import { anthropic, groq, openai } from "@graph/providers";
import { createRuntime } from "@graph/runtime";
import { expect, test } from "vitest";
import { failure, KEY } from "./calls.ts";
import { type Script, strictServer } from "./strict/server.ts";

async function embedder(script?: Script, { signal } = new AbortController()) {
  const server = await strictServer(script);
  const provider = openai({ apiKey: KEY, baseUrl: `${server.url}/v1` });
  return {
    server,
    sizes: () => server.requests.map(({ body }) => body.input.length),
    embed: (texts: string[], options = {}) =>
      provider.embed({ model: "embedder", texts, options }, { signal }),
  };
}

const MANY = Array.from({ length: 2050 }, (_, index) => "x".repeat((index % 7) + 1));

test("splits by count, keeps the order and adds up the tokens", async () => {
  const { embed, sizes } = await embedder();
  expect(await embed(MANY)).toEqual({ vectors: MANY.map((text) => [text.length]), inputTokens: 2050 });
  expect(sizes()).toEqual([2048, 2]);
});

test("splits by size in bytes", async () => {
  const { embed, sizes } = await embedder();
  await embed(Array(40).fill("é".repeat(5000)));
  expect(sizes()).toEqual([30, 10]);
});

test("gives an empty text a vector, sends options, and asks nothing for no texts", async () => {
  const { embed, server } = await embedder();
  expect((await embed(["", "ab"], { dimensions: 1 })).vectors).toEqual([[1], [2]]);
  expect((await embed([])).vectors).toEqual([]);
  expect(server.requests).toMatchObject([{ body: { dimensions: 1, encoding_format: "float" } }]);
});

test("a rate limit is free on the first batch, and not after it", async () => {
  const limited = { http: { status: 429 } };
  const { embed } = await embedder([limited, {}, limited]);
  expect(await failure(embed(MANY))).toMatchObject({ code: "rate-limited", retryable: true, unbilled: true });
  expect(await failure(embed(MANY))).toMatchObject({
    code: "rate-limited",
    retryable: true,
    unbilled: false,
  });
});

test("a runtime sends again only the batches that were refused", async () => {
  const limited = { http: { status: 429, headers: { "retry-after-ms": "1" } } };
  const { server, sizes } = await embedder([{}, limited, limited, limited, limited, {}]);
  const runtime = createRuntime({ providers: [openai({ apiKey: KEY, baseUrl: `${server.url}/v1` })] });
  const result = await (await runtime.embeddings("openai/embedder")).embed(MANY);
  expect(result).toEqual({ vectors: MANY.map((text) => [text.length]), inputTokens: 2050 });
  expect(sizes()).toEqual([2048, 2, 2, 2, 2, 2]);
});

test.each([
  [{ data: [{ index: 1, embedding: [1] }] }, "bad-response"],
  [{}, "bad-response"],
  ['{"data": [', "stream-cut"],
])("does not take %j for an answer", async (body, code) => {
  const { embed } = await embedder({ http: { status: 200, body } });
  expect(await failure(embed(["a", "b"]))).toMatchObject({ code, unbilled: false });
});

test("throws when aborted", async () => {
  const controller = new AbortController();
  const { embed } = await embedder(() => new Promise(() => controller.abort()), controller);
  await expect(embed(["a"])).rejects.toMatchObject({ name: "AbortError" });
});

test("vendors without embeddings do not offer them", () => {
  expect([anthropic().embed, groq().embed]).toEqual([undefined, undefined]);
});
