import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { filesBeside, freshPath } from "./folders.ts";
import { graphOf } from "./graphs.ts";
import { inNewProcess } from "./processes/worker.ts";

const env = {
  MODEL_KEY: "made-up-model-key",
  MODEL_HOST: "some-host",
  MAIL_TOKEN: "made-up-mail-token",
  FAKE_API_KEY: "made-up-vendor-key",
};

test("no credential reaches the file or its log", async () => {
  const path = freshPath();
  // The tool gives back its arguments, and the second model quotes its address and key in an error.
  const graph = await graphOf(`
models:
  main: { provider: fake, model: model, api_key_env: MODEL_KEY }
  talkative: { provider: fake, model: indiscreet, api_key_env: FAKE_API_KEY, base_url: "http://\${MODEL_HOST}.invalid" }
tools:
  email: { approve: true, with: { token: "\${MAIL_TOKEN}" } }
nodes:
  clerk: { type: agent, model: main, prompt: Write to them, tools: [email], next: mail }
  mail: { type: tool, tool: email, remember: { key: sent }, next: last }
  last: { type: agent, model: talkative, prompt: Sum up }`);
  await inNewProcess(path, "run", graph, "go", { id: "r", env });
  await inNewProcess(path, "resume", "r", { answer: "approve", env });
  const { error, results } = await inNewProcess(path, "resume", "r", { answer: "approve", env });
  expect(error?.message).toContain("http://some-host.invalid refused the key ${FAKE_API_KEY}");
  expect(results.mail).toEqual({ done: "email", token: env.MAIL_TOKEN });

  expect(filesBeside(path)).toContain("runs.db-wal");
  const bytes = filesBeside(path).map((file) => readFileSync(join(dirname(path), file), "latin1"));
  expect(bytes.join("")).toContain("refused the key");
  expect(bytes.join("")).not.toContain("made-up");
  // Rows that were compressed cannot be searched as bytes.
  expect(JSON.stringify(await inNewProcess(path, "events", "r"))).not.toContain("made-up");
});
