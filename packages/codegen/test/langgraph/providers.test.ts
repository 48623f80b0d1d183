import { compile } from "@graph/codegen";
import { expect, test } from "vitest";

test.each([
  ["google", "google_genai"],
  ["mistral", "mistralai"],
  ["azure", "azure_openai"],
  ["deepseek", "deepseek"],
])("%s is %s to LangChain", async (provider, name) => {
  const text = `graph: { source_dir: app, state_fields: { text: str } }
nodes: { draft: { chains: [writer] } }
chains: { writer: { provider: ${provider}, llm: any } }
edges: [{ start: START, end: draft }, { start: draft, end: END }]
`;
  const { files } = await compile(text, { file: "app.yaml", target: "langgraph" });
  expect(files.map(({ content }) => content).join()).toContain(`model_provider="${name}"`);
});
