import { anthropic, openai } from "@graph/providers";
import { run } from "@graph/runtime";
import { expect, test } from "vitest";

const PIECE = new TextEncoder().encode("a".repeat(2 ** 20));

test.each([
  ["openai", openai],
  ["anthropic", anthropic],
])("%s stops reading a line that never ends", async (name, create) => {
  const fetch = async () =>
    new Response(new ReadableStream({ pull: (controller) => controller.enqueue(PIECE) }), {
      headers: { "content-type": "text/event-stream" },
    });
  const providers = [create({ apiKey: "test-key", baseUrl: "http://127.0.0.1:1", fetch })];
  const graph = { graph: 1, nodes: { ask: { type: "agent", model: `${name}/m`, prompt: "Go." } } };
  expect((await run(graph, "go", { providers })).error?.message).toContain("went past 4 MB");
});
