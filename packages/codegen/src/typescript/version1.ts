import type { NodeTypes, PlanTypes } from "@graph/spec/internal";
import { getOwn } from "@graph/spec/json";
import {
  type CodeNode,
  type CompiledNode,
  compileGraph,
  featuresOf,
  type GraphPlan,
  needsOf,
  nodePaths,
  type PlanNode,
  type StateField,
  type ToolEntry,
} from "@graph/spec/plan";
import type { Part } from "../manifest.ts";
import { APPROVAL, answersOf } from "./answers.ts";
import { childScope, type GraphScope, type Inventory, NO_ANSWER } from "./inventory.ts";
import { valueOfField, writeOfField } from "./state-types.ts";
import { block, quote } from "./text.ts";
import { objectType, oneLine, typeText, unionOf } from "./type-text.ts";

/**
 * A longer list of earlier nodes is declared as the previous list and what it adds, so that the file does not grow
 * quadratically.
 */
const MOST_LISTED = 6;

/** The names of one graph's types. */
interface GraphTypes {
  graph: GraphPlan;
  scope: GraphScope;
  input: string;
  vars: string;
  state: string;
  update: string;
  results: string;
  lastList?: { name: string; ran: bigint };
}

/** Fills the inventory from a version 1 plan. */
export class Version1Collector {
  readonly #inventory: Inventory;
  readonly #types: PlanTypes;
  readonly #paths: Map<PlanNode, string>;
  readonly #compiled: Map<PlanNode, CompiledNode>;
  /** The parts that use each tool. Two tools are the same if they have the same alias and the same function. */
  readonly #tools = new Map<string, Part[]>();

  constructor(inventory: Inventory, root: GraphPlan, types: PlanTypes) {
    this.#inventory = inventory;
    this.#types = types;
    this.#paths = nodePaths(root);
    const all: CompiledNode[] = [];
    compileGraph(root, all);
    this.#compiled = new Map(all.map((node) => [node.plan, node]));
  }

  addGraph(graph: GraphPlan, scope: GraphScope): void {
    const inventory = this.#inventory;
    const { input = {}, vars = {}, output = {} } = this.#types.graphs.get(graph) ?? {};
    const declare = (role: string, type: string, comment?: string): string =>
      inventory.declare(scope.title, role, type, comment);
    const [given, read] = [typeText(input, "sent"), typeText(input, "read")];
    const inputName = declare("Input", scope.path === "" ? given : read);
    if (scope.path === "") declare("Output", typeText(output, "read"));
    const fields = graph.state.map((field) => ({
      name: field.name,
      type: valueOfField(field),
      description: field.schema.description,
    }));
    const writes = graph.state.map((field) => ({
      name: field.name,
      type: writeOfField(field),
      isOptional: true,
    }));
    const results = graph.nodes.map((node) => ({
      name: node.id,
      type: unionOf([this.#resultOf(node), ...(node.onFailure || node.when !== undefined ? ["null"] : [])]),
    }));
    const graphTypes: GraphTypes = {
      graph,
      scope,
      state: declare("State", objectType(fields)),
      update: declare("StateUpdate", objectType(writes, "given"), "What the reducers take."),
      results: declare("Results", objectType(results)),
      vars: declare("Vars", typeText(vars, "read")),
      input:
        scope.path !== "" || given === read ? inputName : declare("FullInput", read, "With its defaults."),
    };

    for (const field of graph.state) this.#addField(field, graphTypes);
    for (const node of graph.finally ? [...graph.nodes, graph.finally] : graph.nodes) {
      const name = this.#paths.get(node) as string;
      const result = oneLine(unionOf([this.#resultOf(node), ...(node.when === undefined ? [] : ["null"])]));
      const part = { name, type: node.type, result, files: [], description: node.description ?? node.title };
      inventory.nodes.push(part);
      this.#addNode(node, part, graphTypes);
    }
    for (const [alias, entry] of Object.entries(graph.tools)) {
      if (entry.approve) inventory.answers.push(...APPROVAL);
      if (!entry.source) this.#addTool(alias, entry, graphTypes);
    }
    for (const [alias, called] of Object.entries(graph.toolGraphs ?? {}))
      this.addGraph(called, childScope(scope, alias, `${scope.path}(${alias})`));
  }

  #resultOf(node: PlanNode): string {
    return typeText(this.#types.nodes.get(node)?.result ?? {}, "read");
  }

  #addField(field: StateField, { scope, state }: GraphTypes): void {
    const { name, reduce } = field;
    const inventory = this.#inventory;
    const part: Part = {
      name: scope.path + name,
      type: oneLine(typeText(field.schema, "read")),
      reduce: typeof reduce === "string" ? reduce : `${reduce.module}#${reduce.name}`,
      scope: field.scope,
      files: [],
    };
    inventory.state.push(part);
    if (typeof reduce === "string") return;
    const title = `${scope.title} ${name}`;
    const value = inventory.declare(title, "Value", `${state}[${quote(name)}]`);
    inventory.needs.push({
      kind: "reducer",
      name,
      description: field.schema.description,
      folder: scope.folder,
      ref: reduce,
      parameters: { current: value, written: "unknown" },
      returns: value,
      parts: [part],
    });
  }

  #addNode(node: PlanNode, part: Part, graphTypes: GraphTypes): void {
    if (node.pause) this.#inventory.answers.push(...NO_ANSWER);
    const { question, items, child, handler, tools: used = [] } = featuresOf(node);
    if (question) {
      const compiled = this.#compiled.get(node);
      this.#inventory.answers.push(...answersOf({ ...question, needs: compiled && needsOf(compiled) }));
    }
    if (items) this.#addNode(items.each, part, graphTypes);
    if (child) this.addGraph(child.graph, childScope(graphTypes.scope, node.id, part.name));
    if (handler) this.#addHandler(handler, part, graphTypes);

    const { tools } = graphTypes.graph;
    for (const name of used) {
      const entry = getOwn(tools, name) ?? getOwn(tools, name.split(".")[0] as string) ?? {};
      if (!entry.source) this.#addTool(name, entry, graphTypes).push(part);
    }
  }

  #addHandler(node: CodeNode, part: Part, graphTypes: GraphTypes): void {
    const inventory = this.#inventory;
    const { scope } = graphTypes;
    const known = this.#types.nodes.get(node)?.handler as NonNullable<NodeTypes["handler"]>;
    const title = `${scope.title} ${node.id}`;
    const args = inventory.declare(title, "Args", typeText(known.args, "read"));
    const names = [
      `input: ${graphTypes.input};`,
      `vars: ${graphTypes.vars};`,
      `state: Readonly<${graphTypes.state}>;`,
      `results: ${inventory.use("ResultsAfter")}<${graphTypes.results}, ${this.#earlier(known.ran, title, graphTypes)}>;`,
      `received: ResultsAfter<${graphTypes.results}>;`,
      `previous: ${typeText(known.previous, "read")};`,
      ...(known.item ? [`item: ${typeText(known.item, "read")};`, "index: number;"] : []),
      `update: (patch: ${patchOf(node.writes, graphTypes)}) => void;`,
    ];
    const context = inventory.declare(
      title,
      "Context",
      block(`${inventory.use("TypedContext")}<{`, names, "}>"),
    );
    inventory.needs.push({
      kind: "node",
      name: node.id,
      description: node.description ?? node.title,
      folder: scope.folder,
      ref: node.run,
      path: part.name,
      parameters: { args, context },
      returns: inventory.declare(title, "Result", typeText(known.returns, "given")),
      parts: [part],
    });
  }

  /** The union of the ids of the nodes in `ran`, a bit mask in which bit n is the nth node of the file. */
  #earlier(ran: bigint, title: string, graphTypes: GraphTypes): string {
    const { lastList, graph } = graphTypes;
    const base = lastList && (lastList.ran & ran) === lastList.ran ? lastList : undefined;
    const digits = (ran ^ (base?.ran ?? 0n)).toString(2);
    const ids = Array.from(digits.matchAll(/1/g), ({ index }) => graph.nodes[digits.length - 1 - index]?.id);
    const list = unionOf([...(base ? [base.name] : []), ...ids.reverse().map((id) => quote(id as string))]);
    if (!base && ids.length <= MOST_LISTED) return list;
    graphTypes.lastList = { name: this.#inventory.declare(title, "Earlier", list), ran };
    return graphTypes.lastList.name;
  }

  /** Gives the list of the parts that use it. */
  #addTool(
    name: string,
    { run, input, description, writes = [] }: ToolEntry,
    graphTypes: GraphTypes,
  ): Part[] {
    const identity = JSON.stringify([name, run]);
    const known = this.#tools.get(identity);
    if (known) return known;
    const inventory = this.#inventory;
    const parts: Part[] = [];
    this.#tools.set(identity, parts);
    const { scope } = graphTypes;
    const title = `${scope.title} ${name} tool`;
    const untyped = inventory.use("ToolCallContext");
    const names = [
      `state: Readonly<${graphTypes.state}>;`,
      `update: (patch: ${patchOf(writes, graphTypes)}) => void;`,
    ];
    const context =
      writes.length > 0 ? block(`Omit<${untyped}, "state" | "update"> & {`, names, "}") : untyped;
    const args = inventory.declare(title, "Args", typeText(input ?? { type: "object" }, "read"));
    const parameters = {
      args,
      context: inventory.declare(title, "Context", context),
    };
    inventory.needs.push({
      kind: "tool",
      name,
      description,
      folder: scope.folder,
      ref: run,
      parameters,
      returns: "unknown",
      parts,
    });
    return parts;
  }
}

/** What `context.update` takes. */
function patchOf(writes: readonly string[], { update }: GraphTypes): string {
  return writes.length > 0 ? `Pick<${update}, ${unionOf(writes.map(quote))}>` : "never";
}
