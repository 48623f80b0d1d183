import type { CodeNode, GraphPlan, PlanNode, StateField, ToolEntry } from "@graph/spec";
import type { NodeTypes, PlanTypes } from "@graph/spec/internal";
import { getOwn } from "@graph/spec/json";
import { featuresOf, nodePaths } from "@graph/spec/plan";
import type { Part } from "../manifest.ts";
import { APPROVAL, answersOf } from "./answers.ts";
import { childScope, NO_ANSWER, type Scope, type Sheet } from "./sheet.ts";
import { valueOfField, writeOfField } from "./state-types.ts";
import { block, quote } from "./text.ts";
import { objectType, oneLine, typeText, unionOf } from "./type-text.ts";

/** A longer list of earlier nodes builds on the last one, so that the file grows with the graph and no faster. */
const MOST_LISTED = 6;

/** The names of one graph's types. */
interface Level {
  graph: GraphPlan;
  scope: Scope;
  input: string;
  vars: string;
  state: string;
  update: string;
  results: string;
  lastList?: { name: string; ran: bigint };
}

/** Fills the sheet from a version 1 plan. */
export class Version1 {
  readonly #sheet: Sheet;
  readonly #types: PlanTypes;
  readonly #paths: Map<PlanNode, string>;
  /** A tool goes by its alias in the whole run, or by its function. */
  readonly #tools = new Map<string, Part[]>();

  constructor(sheet: Sheet, root: GraphPlan, types: PlanTypes) {
    this.#sheet = sheet;
    this.#types = types;
    this.#paths = nodePaths(root);
  }

  addGraph(graph: GraphPlan, scope: Scope): void {
    const sheet = this.#sheet;
    const { input = {}, vars = {}, output = {} } = this.#types.graphs.get(graph) ?? {};
    const declare = (role: string, type: string, comment?: string): string =>
      sheet.declare(scope.title, role, type, comment);
    const [given, read] = [typeText(input, "given"), typeText(input, "read")];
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
      type: unionOf([this.#resultOf(node), ...(node.onFailure ? ["null"] : [])]),
    }));
    const level: Level = {
      graph,
      scope,
      state: declare("State", objectType(fields)),
      update: declare("StateUpdate", objectType(writes, "given"), "What the reducers take."),
      results: declare("Results", objectType(results)),
      vars: declare("Vars", typeText(vars, "read")),
      input:
        scope.path !== "" || given === read ? inputName : declare("FullInput", read, "With its defaults."),
    };

    for (const field of graph.state) this.#addField(field, level);
    for (const node of graph.finally ? [...graph.nodes, graph.finally] : graph.nodes) {
      const [name, result] = [this.#paths.get(node) as string, oneLine(this.#resultOf(node))];
      const part = { name, type: node.type, result, files: [], description: node.description ?? node.title };
      sheet.nodes.push(part);
      this.#addNode(node, part, level);
    }
    for (const [alias, entry] of Object.entries(graph.tools)) {
      if (entry.approve) sheet.answers.push(...APPROVAL);
      if (!entry.source) this.#addTool(alias, entry, level);
    }
    for (const [alias, called] of Object.entries(graph.toolGraphs ?? {}))
      this.addGraph(called, childScope(scope, alias, `${scope.path}(${alias})`));
  }

  #resultOf(node: PlanNode): string {
    return typeText(this.#types.nodes.get(node)?.result ?? {}, "read");
  }

  #addField(field: StateField, { scope, state }: Level): void {
    const { name, reduce } = field;
    const sheet = this.#sheet;
    const part: Part = {
      name: scope.path + name,
      type: oneLine(typeText(field.schema, "read")),
      reduce: typeof reduce === "string" ? reduce : `${reduce.module}#${reduce.name}`,
      scope: field.scope,
      files: [],
    };
    sheet.state.push(part);
    if (typeof reduce === "string") return;
    const title = `${scope.title} ${name}`;
    const value = sheet.declare(title, "Value", `${state}[${quote(name)}]`);
    sheet.needs.push({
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

  #addNode(node: PlanNode, part: Part, level: Level): void {
    if (node.pause) this.#sheet.answers.push(...NO_ANSWER);
    const { question, items, child, handler, tools: used = [] } = featuresOf(node);
    if (question) this.#sheet.answers.push(...answersOf(question));
    if (items) this.#addNode(items.each, part, level);
    if (child) this.addGraph(child.graph, childScope(level.scope, node.id, part.name));
    if (handler) this.#addHandler(handler, part, level);

    const { tools } = level.graph;
    for (const name of used) {
      const entry = getOwn(tools, name) ?? getOwn(tools, name.split(".")[0] as string) ?? {};
      if (!entry.source) this.#addTool(name, entry, level).push(part);
    }
  }

  #addHandler(node: CodeNode, part: Part, level: Level): void {
    const sheet = this.#sheet;
    const { scope } = level;
    const known = this.#types.nodes.get(node)?.handler as NonNullable<NodeTypes["handler"]>;
    const title = `${scope.title} ${node.id}`;
    const writes =
      node.writes.length > 0 ? `Pick<${level.update}, ${unionOf(node.writes.map(quote))}>` : "never";
    const args = sheet.declare(title, "Args", typeText(known.args, "read"));
    const names = [
      `input: ${level.input};`,
      `vars: ${level.vars};`,
      `state: Readonly<${level.state}>;`,
      `results: ${sheet.use("ResultsAfter")}<${level.results}, ${this.#earlier(known.ran, title, level)}>;`,
      `received: ResultsAfter<${level.results}>;`,
      `previous: ${typeText(known.previous, "read")};`,
      ...(known.item ? [`item: ${typeText(known.item, "read")};`, "index: number;"] : []),
      `update: (patch: ${writes}) => void;`,
    ];
    const context = sheet.declare(title, "Context", block(`${sheet.use("TypedContext")}<{`, names, "}>"));
    sheet.needs.push({
      kind: "node",
      name: node.id,
      description: node.description ?? node.title,
      folder: scope.folder,
      ref: node.run,
      path: part.name,
      parameters: { args, context },
      returns: sheet.declare(title, "Result", typeText(known.returns, "given")),
      parts: [part],
    });
  }

  #earlier(ran: bigint, title: string, level: Level): string {
    const { lastList, graph } = level;
    const base = lastList && (lastList.ran & ran) === lastList.ran ? lastList : undefined;
    const digits = (ran ^ (base?.ran ?? 0n)).toString(2);
    const ids = Array.from(digits.matchAll(/1/g), ({ index }) => graph.nodes[digits.length - 1 - index]?.id);
    const list = unionOf([...(base ? [base.name] : []), ...ids.reverse().map((id) => quote(id as string))]);
    if (!base && ids.length <= MOST_LISTED) return list;
    level.lastList = { name: this.#sheet.declare(title, "Earlier", list), ran };
    return level.lastList.name;
  }

  /** Gives the list of the parts that use it. */
  #addTool(name: string, { run, input, description }: ToolEntry, { scope }: Level): Part[] {
    const identity = JSON.stringify([name, run]);
    const known = this.#tools.get(identity);
    if (known) return known;
    const sheet = this.#sheet;
    const parts: Part[] = [];
    this.#tools.set(identity, parts);
    const title = `${scope.title} ${name} tool`;
    const args = sheet.declare(title, "Args", typeText(input ?? { type: "object" }, "read"));
    const parameters = { args, context: sheet.declare(title, "Context", sheet.use("ToolCallContext")) };
    sheet.needs.push({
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
