import type { DocumentPath } from "@graph/spec";
import { type Rewrite, rewriteExpression, rewriteTemplates } from "@graph/spec/internal";
import { getOwn, isList, isObject, type Json } from "@graph/spec/json";
import {
  featuresOf,
  type GraphPlan,
  type ModelEntry,
  namesMedia,
  type PlanNode,
  splitModel,
  type ToolEntry,
} from "@graph/spec/plan";
import { policyOf } from "../node-types.ts";

/** Something that a plan does and that only the folder's owner may ask for. */
export interface Privilege {
  /** What it asks for, with the ids of the nodes that it reads left out. */
  key: string;
  /** Those ids, in order. */
  reads: readonly string[];
  /** All the ids in its graph. */
  ids: ReadonlySet<string>;
  reason: string;
  /** The entry of the root file that asks for it, as version 1 would write it. */
  at: DocumentPath;
  /** A model can call it. */
  isTool: boolean;
}

/**
 * Whether two privileges ask for the same thing, but for nodes that were renamed. A new id gains nothing: an edit
 * could as well have changed the node that had the old one.
 */
export const isSamePrivilege = (old: Privilege, now: Privilege): boolean =>
  old.key === now.key &&
  old.reads.length === now.reads.length &&
  now.reads.every((id, at) => {
    const was = old.reads[at] as string;
    return id === was || (old.ids.has(was) && !old.ids.has(id) && now.ids.has(id));
  });

export interface PrivilegeContext {
  /** Whether a path from the root graph's folder stays among the served files. */
  contains(...path: string[]): boolean;
  /** The entries that the server itself gives to a graph of this format. */
  offered: readonly ToolEntry[];
}

/** The search server that the owner has chosen. */
export const SEARXNG = "${SEARXNG_URL:-http://localhost:8080}";

const readsEnvironment = (value: unknown): boolean => JSON.stringify(value ?? null).includes("${");
const hasOnly = (value: object, keys: readonly string[]): boolean =>
  Object.entries(value).every(([key, field]) => field === undefined || keys.includes(key));

const templates = (value: unknown, blank: Rewrite): Json =>
  rewriteTemplates(JSON.parse(JSON.stringify(value)), blank);

const PLAIN_TOOL_KEYS = ["source", "description", "input", "defaultInput", "with", "approve", "writes"];

function isHarmlessSource(
  { kind, config, dir }: NonNullable<ToolEntry["source"]>,
  context: PrivilegeContext,
): boolean {
  // A client can already read the runs that saved a fact, and reach what any graph remembers by stating its name.
  if (kind === "graph" || kind === "memory") return true;
  const { plugin, config: settings = {} } = config;
  if (kind !== "plugin" || !isObject(settings) || !hasOnly(config, ["plugin", "config", "only"]))
    return false;
  if (plugin === "@graph/plugin-web-search") {
    const { searxng = SEARXNG, ...rest } = settings;
    return searxng === SEARXNG && hasOnly(rest, ["language", "max_results", "max_chars"]);
  }
  // A graph that may write could write another graph.
  const { root, write = false, ...limits } = settings;
  return (
    plugin === "@graph/plugin-files" &&
    write === false &&
    hasOnly(limits, ["max_chars", "max_results"]) &&
    typeof root === "string" &&
    context.contains(dir, root)
  );
}

function isHarmlessTool(entry: ToolEntry, context: PrivilegeContext): boolean {
  if (context.offered.some((each) => JSON.stringify(each) === JSON.stringify(entry))) return true;
  if (!hasOnly(entry, PLAIN_TOOL_KEYS) || readsEnvironment(entry.with)) return false;
  if (readsEnvironment(JSON.stringify(entry.source ?? null).replace(`"searxng":"${SEARXNG}"`, "")))
    return false;
  return !entry.source || isHarmlessSource(entry.source, context);
}

/** The values under `model` keys, at any depth of a format's own settings. */
function modelsIn(value: Json | undefined): Json[] {
  if (isList(value)) return value.flatMap(modelsIn);
  if (!isObject(value)) return [];
  return Object.entries(value).flatMap(([key, field]) => (key === "model" ? [field] : modelsIn(field)));
}

class PrivilegeFinder {
  readonly found = new Map<string, Privilege>();
  readonly #context: PrivilegeContext;
  #ids: ReadonlySet<string> = new Set();
  #at: DocumentPath = [];

  constructor(context: PrivilegeContext) {
    this.#context = context;
  }

  graph(graph: GraphPlan, isRoot = false): void {
    const outer = this.#ids;
    this.#ids = new Set(graph.nodes.map(({ id }) => id));
    const within = (at: DocumentPath, find: () => void): void => {
      if (isRoot) this.#at = at;
      find();
    };
    for (const { name, reduce } of graph.state)
      if (typeof reduce !== "string")
        within(["state", name], () => this.#add(`the state field "${name}" runs a module`, () => [reduce]));
    for (const [alias, entry] of Object.entries(graph.models))
      within(["models", alias], () => this.#model(alias, entry));
    for (const [alias, entry] of Object.entries(graph.tools))
      within(["tools", alias], () => this.#tool(`the tool "${alias}"`, entry));
    for (const node of graph.nodes) within(["nodes", node.id], () => this.#node(node, graph));
    if (graph.finally) within(["finally"], () => this.#node(graph.finally as PlanNode, graph));
    for (const [alias, child] of Object.entries(graph.toolGraphs ?? {}))
      within(["tools", alias], () => this.graph(child));
    this.#ids = outer;
  }

  /** `what` passes its templates and expressions through `blank`, and nothing else: other text must stay to the letter. */
  #add(reason: string, what: (blank: Rewrite) => unknown[], isTool = false): void {
    const reads: string[] = [];
    const key = JSON.stringify(
      what(({ id, scope }) => {
        reads.push(id);
        return `${scope}[""]`;
      }),
    );
    const exact = JSON.stringify([key, reads]);
    if (!this.found.has(exact))
      this.found.set(exact, { key, reads, ids: this.#ids, reason, at: this.#at, isTool });
  }

  #model(
    alias: string,
    { model, price: _price, context: _context, quirks: _quirks, options, ...connection }: ModelEntry,
  ): void {
    const { provider, ...rest } = connection;
    if (!hasOnly(rest, []))
      this.#add(`the model "${alias}" has an address, a key or a provider of its own`, () => [
        "model",
        splitModel({ provider, model })[0],
        connection,
      ]);
    for (const value of [provider, model, options]) {
      if (readsEnvironment(value))
        this.#add(`the model "${alias}" reads the environment`, () => ["environment", value, connection]);
    }
  }

  /** `use` is how a node calls it: to declare a shell is one thing, and to give it a command is another. */
  #tool(subject: string, { description: _text, ...entry }: ToolEntry, use?: Json): void {
    if (isHarmlessTool(entry, this.#context)) return;
    const does = entry.run ? "runs a module" : "runs a program, or reaches files, servers or the environment";
    this.#add(
      `${subject} ${does}`,
      (blank) => {
        const { with: fixed, approve, ...rest } = entry;
        const asks = typeof approve === "string" ? rewriteExpression(approve, blank) : approve;
        return ["tool", rest, asks, templates([fixed, use], blank)];
      },
      true,
    );
  }

  #node(node: PlanNode, graph: GraphPlan): void {
    const subject = `the node "${node.id}"`;
    const { privilege } = policyOf(node);
    if (privilege)
      this.#add(`${subject} ${privilege.does}`, (blank) => [
        node.type,
        templates(privilege.settings, blank),
        graph.dir,
      ]);

    const {
      items,
      child,
      modules = [],
      handler,
      builtIn,
      models,
      attach = [],
      tools = [],
      toolCall,
    } = featuresOf(node);
    if (items) this.#node(items.each, graph);
    if (child) this.graph(child.graph);

    for (const reference of modules)
      this.#add(`${subject} runs the module ${reference.module}`, (blank) => [
        "module",
        reference,
        templates(handler?.with ?? {}, blank),
      ]);

    for (const model of [models?.model, ...(models?.fallbackModels ?? []), ...modelsIn(builtIn?.config)])
      if (readsEnvironment(model))
        this.#add(`the model of ${subject} reads the environment`, () => ["environment", model]);

    for (const path of attach.filter((each) => !namesMedia(graph, each))) {
      const isInside = !path.includes("{{") && this.#context.contains(graph.dir, path);
      if (!isInside && !/^(data:|https:\/\/)[^{]*$/.test(path))
        this.#add(`${subject} attaches ${path}, which may be outside the folder`, (blank) => [
          "attach",
          templates(path, blank),
          graph.dir,
        ]);
    }

    for (const name of tools) {
      const entry = getOwn(graph.tools, name) ?? getOwn(graph.tools, name.split(".")[0] as string);
      if (entry) this.#tool(`${subject} uses "${name}", which`, entry, [name, toolCall?.with ?? false]);
    }
  }
}

/** All that is not known to be harmless, in a plan and its children. Aliases, anchors and defaults are resolved by now. */
export function privilegesOf(plan: GraphPlan, context: PrivilegeContext): Privilege[] {
  const finder = new PrivilegeFinder(context);
  finder.graph(plan, true);
  return [...finder.found.values()];
}
