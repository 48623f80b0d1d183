import type { Format, Plan } from "@graph/spec";
import { isList, isObject } from "@graph/spec/json";
import { FORMAT_NAME } from "./graph.ts";

export const graphLooperFile: Format<Plan> = {
  apiVersion: 1,
  name: FORMAT_NAME,
  needs: 'a list of "nodes" and one of "edges"',
  readsText: true,

  detect: ({ value }) =>
    isObject(value) &&
    !("graph" in value) &&
    isList(value.nodes) &&
    !value.nodes.some((node) => isObject(node) && "primitive" in node),

  async check(document) {
    const [{ checkGraph }, { lower }] = await Promise.all([import("./check.ts"), import("./lower.ts")]);
    const { diagnostics, graph } = checkGraph(document);
    return { diagnostics, checked: graph && lower(graph) };
  },

  lower: (plan) => plan,

  async convert(document) {
    const [{ readGraph }, { convertGraph }] = await Promise.all([
      import("./read-graph.ts"),
      import("./convert/graph.ts"),
    ]);
    return convertGraph(readGraph(document, []), document);
  },
};
