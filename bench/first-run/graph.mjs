import { createRuntime } from "@graph/runtime";

// From YAML, so that the parser and the checks are loaded too.
const graph = `
graph: 1
input: { n: integer }
nodes:
  add: { type: code, with: { n: "{{ input.n }}" } }`;

export async function firstRun() {
  const runtime = createRuntime({ handlers: { add: async ({ n }) => ({ n: n + 1 }) } });
  return (await runtime.run(graph, { n: 0 })).output.n;
}
