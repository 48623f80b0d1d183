// A test must never reach a hosted model, whatever the developer's shell holds.
for (const name of Object.keys(process.env)) {
  if (/^(OPENAI|ANTHROPIC|GROQ|OLLAMA|GRAPH)_/.test(name)) delete process.env[name];
}
