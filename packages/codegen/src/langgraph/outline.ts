import type { Part } from "../manifest.ts";
import type { Layout } from "./layout.ts";

/** By node, the files of its function, chains, tools and routers. */
export function filesByNode(layout: Layout): Map<string, string[]> {
  const { nodes, edges, tools } = layout.agent;
  const files = new Map<string, string[]>();
  for (const node of nodes) {
    const used = [
      ...("code" in node ? [layout.of("node", node.name)] : []),
      ...("chains" in node ? node.chains.map((chain) => layout.of("chain", chain)) : []),
      ...(node.kind === "tools" ? tools.map(({ name }) => layout.of("tool", name)) : []),
    ];
    files.set(
      node.name,
      used.map(({ path }) => path),
    );
  }
  for (const edge of edges)
    if (edge.type === "conditional") files.get(edge.start)?.push(layout.of("router", edge.router).path);
  return new Map([...files].map(([name, paths]) => [name, [...new Set(paths)]]));
}

/** The fields and nodes of an agent and of its sub-agents. */
export function partsOf(layout: Layout, prefix = ""): { state: Part[]; nodes: Part[] } {
  const { agent, root, children } = layout;
  const state = agent.state.fields.map(({ name, pythonType, reducer }): Part => {
    const isCustom = typeof reducer !== "string";
    return {
      name: prefix + name,
      type: pythonType.replace(/\s+/g, "").replaceAll(",", ", "),
      reduce: isCustom ? `${reducer.module}.${reducer.name}` : reducer,
      scope: root.agent.memory ? "thread" : "run",
      files: [layout.state.path, ...(isCustom ? [layout.of("reducer", reducer).path] : [])],
    };
  });
  const files = filesByNode(layout);
  const nodes = agent.nodes.map((node): Part => {
    const type = "isAsync" in node && node.isAsync ? `async ${node.kind}` : node.kind;
    return { name: prefix + node.name, type, files: files.get(node.name) ?? [] };
  });
  const below = [...children].map(([name, child]) => partsOf(child, `${prefix}${name}/`));
  return {
    state: [...state, ...below.flatMap((parts) => parts.state)],
    nodes: [...nodes, ...below.flatMap((parts) => parts.nodes)],
  };
}
