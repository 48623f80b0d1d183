import { startLeader } from "@graph/agents";
import { compile, write } from "@graph/codegen";
import { migrate } from "@graph/codegen/migrate";
import { graph as vitePlugin } from "@graph/codegen/vite";
import { graphLooper } from "@graph/formats";
import { loopDesigner } from "@graph/formats/loop-designer";
import { mcp } from "@graph/mcp";
import { serveGraphs } from "@graph/mcp/server";
import { otel } from "@graph/plugin-otel";
import { postgres } from "@graph/plugin-postgres";
import { openCollection } from "@graph/plugin-retrieval";
import { sqlite } from "@graph/plugin-sqlite";
import { startWorker, temporal } from "@graph/plugin-temporal";
import { anthropic, google, groq, ollama, openai, openaiCompatible } from "@graph/providers";
import { createRuntime, load, memoryStore } from "@graph/runtime";
import { graphCases, runTests, testFromRun } from "@graph/runtime/testing";
import { check, convert, toMermaid } from "@graph/spec";
import { expect, test } from "vitest";
import { folder } from "../../packages/runtime/test/support.ts";

const TEXT = "graph: 1\nnodes: { done: { type: output } }";

async function ingest(options) {
  const collection = await openCollection({}, { dir: folder()() });
  return collection.ingest(options).finally(() => collection.close());
}

test.each([
  ["openai", "baseURL", "baseUrl", openai],
  ["anthropic", "baseURL", "baseUrl", anthropic],
  ["google", "api_key", "apiKey", google],
  ["groq", "api_key", "apiKey", groq],
  ["ollama", "base_url", "baseUrl", ollama],
  ["openaiCompatible", "header", "headers", openaiCompatible],
  ["openaiCompatible", "stream_options", "streamOptions", (quirks) => openaiCompatible({ quirks })],
  ["memoryStore", "kep", "keep", memoryStore],
  ["sqlite", "durabilty", "durability", (options) => sqlite(folder()("runs.db"), options)],
  ["postgres", "shema", "schema", (options) => postgres("postgres://localhost/unused", options)],
  ["temporal", "task_queue", "taskQueue", temporal],
  ["startWorker", "slot", "slots", (options) => startWorker(createRuntime(), options)],
  ["otel", "captureContents", "captureContent", otel],
  ["mcp", "timeoutSecond", "timeoutSeconds", mcp],
  ["serveGraphs", "runtim", "runtime", (options) => serveGraphs([TEXT], options)],
  ["serveGraphs", "nameSpace", "namespace", (run) => serveGraphs([TEXT], { run })],
  ["startLeader", "frontends", "frontEnds", (options) => startLeader({}, options)],
  ["graphLooper", "stat", "state", graphLooper],
  ["loopDesigner", "tool", "tools", loopDesigner],
  ["ingest", "source", "sources", ingest],
  ["load", "format", "formats", (options) => load(TEXT, options)],
  ["check", "format", "formats", (options) => check(TEXT, options)],
  ["convert", "targt", "target", (options) => convert(TEXT, options)],
  ["toMermaid", "event", "events", async (options) => toMermaid((await load(TEXT)).plan, options)],
  ["compile", "output", "out", (options) => compile(TEXT, { file: "a.graph.yaml", ...options })],
  ["write", "dry_run", "dryRun", (options) => write([], options)],
  ["migrate", "aply", "apply", (options) => migrate(TEXT, options)],
  ["graph", "entri", "entry", vitePlugin],
  ["runTests", "min_coverage", "minCoverage", (options) => runTests(".", options)],
  ["graphCases", "handler", "handlers", (options) => graphCases(".", options)],
  ["testFromRun", "files", "file", (options) => testFromRun(memoryStore(), "id", options)],
])("%s refuses the option %s, and points to %s", async (name, given, meant, call) => {
  await expect(async () => call({ [given]: "x" })).rejects.toMatchObject({
    code: "invalid-call",
    message: expect.stringMatching(`${name}\\(\\) has no option "${given}"\\..*${meant}`),
  });
});
