import { compile } from "@graph/codegen";
import { expect, test } from "vitest";

test.each([
  ["google", "google_genai", "langchain-google-genai"],
  ["mistral", "mistralai", "langchain-mistralai"],
  ["azure", "azure_openai", "langchain-openai"],
  ["deepseek", "deepseek", "langchain-deepseek"],
  ["xai", "xai", "langchain-xai"],
  ["openrouter", "openrouter", "langchain-openrouter"],
])("%s is %s to LangChain, and needs %s", async (provider, name, needed) => {
  const text = `graph: { source_dir: app, state_fields: { text: str } }
nodes: { draft: { chains: [writer] } }
chains: { writer: { provider: ${provider}, llm: any } }
edges: [{ start: START, end: draft }, { start: draft, end: END }]
`;
  const { files } = await compile(text, { file: "app.yaml", target: "langgraph" });
  expect(files.map(({ content }) => content).join()).toContain(`model_provider="${name}"`);
  expect(files.find(({ path }) => path.endsWith("requirements.txt")).content).toContain(`\n${needed}>=`);
});
