import { join } from "node:path";

// A test must never reach a hosted model, whatever the developer's shell or home folder holds.
for (const name of Object.keys(process.env)) {
  if (/^((OPENAI|ANTHROPIC|GROQ|OLLAMA|GRAPH|OTEL|TEMPORAL)_|PG)/.test(name)) delete process.env[name];
}
process.env.ANTHROPIC_CONFIG_DIR = join(import.meta.dirname, "no-profiles");
