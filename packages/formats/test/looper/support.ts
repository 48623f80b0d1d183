import { graphLooper } from "@graph/formats";
import { createRuntime, load } from "@graph/runtime";
import { check } from "@graph/spec";

/** Runs a graph, under a mock unless it is given providers, and reports as `--json` does. */
export async function play(source, { input = "go", state, vars, namespace, model, read, ...options } = {}) {
  const format = graphLooper({ state });
  const runtime = createRuntime({ formats: [format], ...(!options.providers && { mock: {} }), ...options });
  const graph = await load(source, { formats: [format], read });
  const heard = [];
  const onEvent = (event) => heard.push(event);
  const result = await runtime.run(graph, input, { vars, namespace, model, onEvent });
  const events = await runtime.events(result.id);
  const report = await format.report({ plan: graph.plan, result, events }, "json");
  return { runtime, plan: graph.plan, result, events, heard, report };
}

export async function diagnose(source) {
  return (await check(source, { formats: [graphLooper()] })).diagnostics;
}

/** The nodes, given as YAML, one after another between an input and an output. */
export function chain(nodes, top = "", output = "{{ input }}") {
  const ids = ["start", ...nodes.map((node) => /id: ([^,\s]+)/.exec(node)[1]), "end"];
  const all = [
    "id: start, type: input",
    ...nodes,
    `id: end, type: output, prompt: ${JSON.stringify(output)}`,
  ];
  const edges = ids.slice(1).map((id, at) => `  - {from: ${ids[at]}, to: ${id}}\n`);
  return `nodes:\n${all.map((node) => `  - {${node}}\n`).join("")}edges:\n${edges.join("")}${top}\n`;
}

/** A model that notes each request, and gives what `answer` makes of it. */
export function model(answer, name = "anthropic") {
  const requests = [];
  async function* stream(request) {
    requests.push(request);
    yield { type: "text", text: await answer(request, requests.length) };
    yield { type: "finish", reason: "stop", usage: { inputTokens: 7, outputTokens: 3 } };
  }
  return { requests, providers: [{ apiVersion: 1, name, stream }] };
}

/** What `pick` gives of each item, by the item's node. */
export function byNode(items, pick) {
  const lists = {};
  for (const item of items)
    if (pick(item) != null) lists[item.node] = [...(lists[item.node] ?? []), pick(item)];
  return lists;
}
