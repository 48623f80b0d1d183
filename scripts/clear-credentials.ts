import { join } from "node:path";

const VENDORS = /^(OPENAI|ANTHROPIC|GEMINI|GOOGLE|OPENROUTER|DEEPSEEK|MISTRAL|XAI|AZURE|GROQ|OLLAMA)_/;

// A test must never reach a hosted model, whatever the developer's shell or home folder holds.
for (const name of Object.keys(process.env)) {
  if (VENDORS.test(name) || /^((GRAPH|OTEL|TEMPORAL)_|PG)/.test(name)) delete process.env[name];
}
process.env.ANTHROPIC_CONFIG_DIR = join(import.meta.dirname, "no-profiles");
