/** The files of a project that uses Graph, where `runtime` and `prefix` are how it names the packages. */
export function consumerFiles(runtime: string, prefix: string): Record<string, string> {
  return {
    "my graphs/shout.graph.yaml": `graph: 1
nodes:
  shout: { type: code, run: ./x.ts#shout, with: { text: "{{ input.task }}" } }
`,
    "my graphs/x.ts": "export const shout = ({ text }: { text: string }): string => text.toUpperCase();\n",
    "my graphs/inline.graph.ts": `import { defineGraph } from "${runtime}";
export default defineGraph({ nodes: { say: { type: "code", run: (_, { input }) => input.task + "!" } } });
`,
    "library.mts": `import { createRuntime, GraphError, type RunResult } from "${runtime}";
import "${runtime}/driver";
import { sqlite } from "${prefix}/plugin-sqlite";
import { openai } from "${prefix}/providers";
import { check } from "${prefix}/spec";
import { GraphError as Same } from "${prefix}/spec/errors";
import schema from "${prefix}/spec/schema.json" with { type: "json" };

const runtime = createRuntime({ providers: [openai()], store: sqlite("runs.db") });
const result: RunResult = await runtime.run("my graphs/shout.graph.yaml", "hi");
await runtime.close();
// @ts-expect-error: this would pass if the types had not been found
result.missing;
console.log(result.output, GraphError === Same, (await check("")).diagnostics[0]?.code, schema.type);
`,
  };
}

export const CUSTOM_PROVIDER = `import { run } from "@graph/runtime";

const echo = {
  apiVersion: 1,
  name: "echo",
  async *stream(request) {
    yield { type: "text", text: request.model };
    yield { type: "finish", reason: "stop", usage: { inputTokens: 1, cachedInputTokens: 0, outputTokens: 1 } };
  },
};
const graph = { graph: 1, nodes: { ask: { type: "agent", model: "echo/hello", prompt: "{{ input.task }}" } } };
const { output, error } = await run(graph, "hi", { providers: [echo] });
console.log(output ?? error);
`;
