import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { openrouter } from "@graph/providers";
import { run } from "@graph/runtime";
import { expect, onTestFinished, test } from "vitest";
import { chatChunk } from "./strict/chat.ts";

/** Runs one call on OpenRouter, which bills as `billed` says. Haiku's list price for it is $0.0006. */
async function routed(billed: object, entry = {}, limits = {}) {
  const bodies = [];
  const server = createServer(async (request, response) => {
    bodies.push(await json(request));
    const usage = { prompt_tokens: 100, completion_tokens: 100, ...billed };
    const chunks = [chatChunk({ content: "ok" }, "stop"), { choices: [], usage }];
    response.writeHead(200, { "content-type": "text/event-stream" });
    response.end(`${chunks.map((chunk) => `data: ${JSON.stringify(chunk)}\n\n`).join("")}data: [DONE]\n\n`);
  });
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => void server.close());
  const baseUrl = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const source = {
    graph: 1,
    models: { m: { model: "openrouter/anthropic/claude-haiku-4.5", ...entry } },
    limits,
    nodes: { a: { type: "agent", model: "m", prompt: "x" } },
  };
  const { usage } = await run(source, "go", { providers: [openrouter({ baseUrl, apiKey: "test-key" })] });
  return { cost: usage.cost, more: usage.unreported?.cost, provider: bodies[0].provider };
}

test("a call costs what OpenRouter says it billed, with the vendor's part if the key is the customer's", async () => {
  const details = { cost_details: { upstream_inference_cost: 0.002 } };
  expect(await routed({})).toEqual({ cost: 0.0006 });
  expect(await routed({ cost: 0.001, is_byok: false, ...details })).toEqual({ cost: 0.001 });
  expect(await routed({ cost: 0.001, is_byok: true, ...details })).toEqual({ cost: 0.003 });
  expect(await routed({ cost: 0.001 }, { model: "openrouter/auto" })).toEqual({ cost: 0.001 });
  const price = { input: 1, output: 1 };
  expect(await routed({ cost: 0.001 }, { price })).toEqual({ cost: 0.0002, more: 0.0008 });
});

test("a run with a cap allows no route that is dearer than its reservation", async () => {
  expect((await routed({}, {}, { max_cost: 1 })).provider).toEqual({
    max_price: { prompt: 2, completion: 10 },
  });
  const own = { price: { input: 3, output: 4 }, options: { provider: { sort: "latency" } } };
  expect((await routed({}, own, { max_cost: 1 })).provider).toEqual({
    sort: "latency",
    max_price: { prompt: 3, completion: 4 },
  });
});
