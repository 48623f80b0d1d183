import { expect, test } from "vitest";
import { strictServer } from "../../providers/test/strict/server.ts";
import { Folder, graphOf } from "./support.ts";

test("one run goes through all five providers, set up by .env", async () => {
  const server = await strictServer({ text: "Hello." });
  const models = ["openai/m", "anthropic/m", "groq/m", "ollama/m", "local"];
  const nodes = Object.fromEntries(
    models.map((model, at) => [`n${at}`, { type: "agent", model, prompt: "Hi." }]),
  );
  const local = {
    provider: "openai-compatible",
    model: "m",
    base_url: `${server.url}/v1`,
    price: { input: 100, output: 200 },
  };
  const folder = new Folder({
    "g.json": graphOf(nodes, { start: Object.keys(nodes), models: { local } }),
    ".env": ["OPENAI", "ANTHROPIC", "GROQ", "OLLAMA"]
      .map(
        (name) =>
          `${name}_API_KEY=test-key\n${name}_BASE_URL=${server.url}${name === "OPENAI" ? "/v1" : ""}\n`,
      )
      .join(""),
  });

  const { code, stdout, stderr } = await folder.graph("run", "g.json", "--cost");
  expect({ code, stdout, refusals: server.refusals }).toEqual({ code: 0, stdout: "Hello.\n", refusals: [] });
  expect(new Set(server.requests.map(({ path }) => path)).size).toBe(4);
  expect(stderr).toMatch(/^n4 +1 +10 +5 +\$0\.0020$/m);
  expect(stderr).toMatch(/5 model calls, \d+ tokens, unpriced/);

  // Five replies at once come out one after another.
  const streamed = await folder.graph("run", "g.json", "--model", "local", "--stream", "tokens");
  expect(streamed.stdout).toBe("Hello.\n".repeat(5));
  expect(streamed.stderr).toContain("75 tokens, $0.0100");
});
