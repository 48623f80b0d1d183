import type { Edge, Node } from "@graph/formats/spec/graphforge";
import { routesOf } from "@graph/formats/spec/internal";
import { conversationsOf, type Layout } from "./layout.ts";
import { GENERATED, PythonModule } from "./module.ts";
import { bracketed, str } from "./syntax.ts";

/** Writes `graphs/graph.py`. */
class GraphWriter {
  readonly #layout: Layout;
  readonly #module: PythonModule;
  readonly #conversation: string;

  constructor(layout: Layout) {
    this.#layout = layout;
    this.#module = new PythonModule(layout.generated.graph.module, ["workflow", "app", "checkpointer"]);
    this.#conversation = str(conversationsOf(layout.agent)[0] ?? "messages");
  }

  write(): string {
    const { agent, state } = this.#layout;
    const module = this.#module;
    const parts = [
      `workflow = ${module.library("langgraph.graph", "StateGraph")}(${module.use(state)})`,
      agent.nodes.map((node) => call("add_node", str(node.name), this.#action(node))).join("\n"),
      [...new Set(agent.edges.flatMap((edge) => this.#edge(edge)))].join("\n"),
      `checkpointer = ${this.#checkpointer()}\n${this.#compile()}`,
    ];
    module.blocks.push(parts.filter(Boolean).join("\n\n"));
    return module.render(agent.description ?? `The wiring of ${agent.name}.`, GENERATED);
  }

  #action({ kind, name }: Node): string {
    const layout = this.#layout;
    const child = layout.children.get(name);
    if (child) {
      const app = this.#module.use({ ...child.generated.graph, name: "app" }, `${name}_app`);
      return `${this.#helper("sub_agent")}(${app}, workflow)`;
    }
    if (kind !== "tools") return this.#module.use(layout.of("node", name));
    const tools = this.#module.use({ ...layout.exports("tools"), name: "tools" });
    return `${this.#helper("tool_node")}(${tools}, ${this.#conversation})`;
  }

  #edge(edge: Edge): string[] {
    const link = (from: string, to: string): string => call("add_edge", this.#node(from), this.#node(to));
    const branch = (...args: string[]): string =>
      call("add_conditional_edges", this.#node(edge.start), ...args);
    switch (edge.type) {
      case "standard":
        return [link(edge.start, edge.end)];
      case "conditional": {
        const router = this.#module.use(this.#layout.of("router", edge.router));
        const keys = edge.mappings?.map(({ value }) => str(value));
        const routed = bracketed(`${this.#helper("route_by")}(`, [router, ...(keys ?? [])], ")", 1);
        return [edge.mappings ? branch(routed, this.#paths(edge.mappings)) : branch(routed)];
      }
      case "supervisor_route":
        return [
          branch(`${this.#helper("route_on")}(${str(edge.field)})`, this.#paths(routesOf(edge))),
          ...edge.routesTo.map((agent) => link(agent, edge.end)),
        ];
      case "tool_loop": {
        const paths = [
          { value: "tools", to: edge.toolNode },
          { value: "__end__", to: edge.end },
        ];
        return [
          branch(
            `${this.#helper("route_tools")}(${str(edge.toolNode)}, ${this.#conversation})`,
            this.#paths(paths),
          ),
          link(edge.toolNode, edge.start),
        ];
      }
      case "fan_out": {
        const args = `${str(edge.target)}, field=${str(edge.field)}, key=${str(edge.key)}`;
        return [
          branch(`${this.#helper("fan_out")}(${args})`, `[${str(edge.target)}]`),
          link(edge.target, edge.end),
        ];
      }
    }
  }

  #paths(routes: { value: string; to: string }[]): string {
    const entries = routes.map(({ value, to }) => `${str(value)}: ${this.#node(to)}`);
    return bracketed("{", [...new Set(entries)], "}", 1);
  }

  #checkpointer(): string {
    const { memory } = this.#layout.agent;
    if (!memory) return "None";
    if (memory.type === "in_memory")
      return `${this.#module.library("langgraph.checkpoint.memory", "InMemorySaver")}()`;
    return `${this.#module.use({ ...this.#layout.support("checkpoints"), name: "open_sqlite" })}(${str(memory.dbPath)})`;
  }

  #compile(): string {
    const pauses = (keyword: string, flag: "interruptBefore" | "interruptAfter"): string[] => {
      const names = this.#layout.agent.nodes.flatMap((node) => (node[flag] ? str(node.name) : []));
      return names.length > 0 ? [bracketed(`${keyword}=[`, names, "]", 1)] : [];
    };
    const args = [
      ...pauses("interrupt_before", "interruptBefore"),
      ...pauses("interrupt_after", "interruptAfter"),
    ];
    return bracketed("app = workflow.compile(", ["checkpointer=checkpointer", ...args], ")");
  }

  #node(name: string): string {
    return name === "START" || name === "END" ? this.#module.library("langgraph.graph", name) : str(name);
  }

  #helper(name: string): string {
    return this.#module.use({ ...this.#layout.support("wiring"), name });
  }
}

const call = (method: string, ...args: string[]): string => bracketed(`workflow.${method}(`, args, ")");

export const graphSource = (layout: Layout): string => new GraphWriter(layout).write();
