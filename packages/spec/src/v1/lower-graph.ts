import { basename, dirname, normalize } from "pathe";
import type { Document } from "../document.ts";
import { nearest } from "../errors/suggest.ts";
import { isObject, type Json, type JsonObject, type JsonSchema } from "../json/values.ts";
import type { ChildLowering } from "../nodes/node-type.ts";
import { isGraphModule } from "../plan/graph-module.ts";
import type { Limits, StateField } from "../plan/plan.ts";
import { lowerTriggers } from "../triggers/lower.ts";
import type { Trigger } from "../triggers/trigger.ts";
import { checkToolWrites } from "./check-tool-writes.ts";
import { checkWiring } from "./check-wiring.ts";
import type { CheckContext, GraphDraft, NodeDraft } from "./draft.ts";
import { fromRoot, readFile, resolveFile } from "./files.ts";
import { NODE_ID } from "./keys.ts";
import { lowerLimits, lowerModels, lowerState, lowerTools } from "./lower-declarations.ts";
import { lowerNode } from "./lower-node.ts";
import { resolveNode } from "./node-reader.ts";
import { idleNodes, mayBeNote, withoutNotes } from "./notes.ts";
import { Place } from "./place.ts";
import { readShape } from "./read-shape.ts";
import { type FileKeys, fileShape } from "./shape.ts";
import { MAX_GRAPHS } from "./size-limits.ts";
import { lowerFields, placedWords, wordOf } from "./values.ts";

/** A plan is nested JSON, which is written and read by recursion, so its depth must fit the stack. */
const MAX_DEPTH = 200;

const defaultInput = (): JsonSchema => ({
  type: "object",
  properties: { task: { type: "string" } },
  required: ["task"],
  additionalProperties: false,
});

export async function lowerFile(
  document: Document,
  context: CheckContext,
  owner?: NodeDraft,
  shared: StateField[] = [],
  caller?: GraphDraft,
): Promise<{ graph: GraphDraft; limits: Limits; triggers: Trigger[] } | undefined> {
  const place = Place.top(document, context.diagnostics);
  const value = withoutNotes(document);
  if (isObject(value) && !("nodes" in value) && ("eval" in value || "scores" in value)) {
    place.error("unknown-format", 'This is an evaluation, and not a graph. "graph eval" checks and runs it.');
    return undefined;
  }
  if (!isObject(value) || !(isObject(value.nodes) || nearest("graph", Object.keys(value)))) {
    const found = value === null ? "The file is empty" : "This is not a graph file";
    place.error(
      "unknown-format",
      `${found}. A graph has "graph: 1" and a mapping of "nodes"; "graph init" writes one.`,
    );
    return undefined;
  }
  const keys = readShape<FileKeys>(fileShape, value, place) ?? {};
  const parent = owner?.graph;
  const dir = fromRoot(dirname(document.file), context);
  const graph = createDraft(context, place, owner, false, {
    name: wordOf(keys.name) ?? basename(document.file).replace(/(\.graph)?\.(ya?ml|json)$|\.graph\.ts$/i, ""),
    ...(wordOf(keys.name) === undefined &&
      (owner || caller || context.hasRootFile) && { isNamedByFile: true }),
    description: keys.description,
    dir,
    ...((owner || caller) && isGraphModule(document.file) && { module: fromRoot(document.file, context) }),
    input: lowerFields(keys.input, place.at("input")) ?? (place.at("input").damaged ? {} : defaultInput()),
    output: lowerFields(keys.output, place.at("output")),
    vars: (keys.vars ?? {}) as JsonObject,
    models: { ...(parent ?? caller)?.plan.models, ...lowerModels(keys.models, place.at("models"), dir) },
    tools: {},
  });
  if (caller) {
    graph.caller = caller;
    // A default `tools` of the caller may list this very graph, which would then call itself.
    graph.defaults = new Map([...caller.defaults].filter(([key]) => key !== "tools"));
  }
  const { defaults = {} } = keys;
  if ("system" in defaults || "system_file" in defaults)
    for (const key of ["system", "system_file"]) graph.defaults.delete(key);
  for (const [key, setting] of Object.entries(defaults)) {
    graph.defaults.set(key, { value: setting as Json, place: place.at("defaults", key), owner: graph });
  }

  const { plan } = graph;
  const tools = await lowerTools(keys.tools, graph, lowerToolGraph);
  plan.tools = { ...parent?.plan.tools, ...tools };
  const redeclared = Object.keys(tools).filter(
    (alias) =>
      tools[alias]?.source?.kind === "plugin" && Object.hasOwn((parent ?? caller)?.plan.tools ?? {}, alias),
  );
  if (redeclared.length > 0) plan.redeclared = redeclared;
  const declared = await lowerState(keys.state, graph);
  plan.state = [...declared.filter(({ name }) => !shared.some((field) => field.name === name)), ...shared];
  checkToolWrites(keys.tools, graph);

  if (keys.nodes) await lowerNodes(graph, keys);
  const limits = lowerLimits(keys.limits);
  if ((owner || caller) && keys.limits) plan.ownLimits = { ...limits, maxParallel: keys.limits.max_parallel };
  // A graph that another one calls does not fire through it.
  const triggers = owner || caller ? [] : await lowerTriggers(keys.triggers ?? [], graph);
  return { graph, limits, triggers };
}

const children: ChildLowering = {
  async inlineChild(owner, nodes, input, shared) {
    const { context, plan } = owner.graph;
    const { name, isNamedByFile, dir, models, tools } = plan;
    const child = createDraft(context, owner.place, owner, true, {
      name,
      isNamedByFile,
      dir,
      input,
      models,
      tools,
    });
    child.plan.state = shared;
    await lowerNodes(child, { nodes });
    return child;
  },

  async fileChild(owner, file, shared) {
    const document = await readIncluded(file, owner.at("file"), owner.graph, depthOf(owner));
    return document && (await lowerFile(document, owner.graph.context, owner, shared))?.graph;
  },
};

async function lowerToolGraph(
  file: string,
  place: Place,
  caller: GraphDraft,
): Promise<GraphDraft | undefined> {
  const document = await readIncluded(file, place, caller, depthIn(caller) + 1);
  return document && (await lowerFile(document, caller.context, undefined, [], caller))?.graph;
}

async function readIncluded(
  file: string,
  place: Place,
  within: GraphDraft,
  depth: number,
): Promise<Document | undefined> {
  const { context } = within;
  for (let outer: GraphDraft | undefined = within; outer; outer = outer.owner?.graph ?? outer.caller) {
    if (normalize(outer.place.file) !== resolveFile(file, place)) continue;
    place.error(
      "unbounded-loop",
      `"${file}" includes itself, so it would never end. Use a loop with "on_exhausted".`,
    );
    return undefined;
  }
  // `isWithinLimits` cannot count files that include each other in a circle, so those are limited here.
  if (context.graphs.length > MAX_GRAPHS) {
    place.error("too-large", `With its children, the graph includes more than ${MAX_GRAPHS} graphs.`);
    return undefined;
  }
  if (depth > MAX_DEPTH) {
    place.error("too-large", `Children and maps are nested more than ${MAX_DEPTH} deep here.`);
    return undefined;
  }
  const found = await readFile(file, place, context);
  const parsed = found && (await context.parse(found.file));
  for (const diagnostic of parsed?.diagnostics ?? []) context.diagnostics.push(diagnostic);
  return parsed?.document;
}

function depthOf(node: NodeDraft): number {
  return 1 + (node.parent ? depthOf(node.parent) : depthIn(node.graph));
}

function depthIn({ owner, caller }: GraphDraft): number {
  return owner ? depthOf(owner) : caller ? 1 + depthIn(caller) : 0;
}

function createDraft(
  context: CheckContext,
  place: Place,
  owner: NodeDraft | undefined,
  inline: boolean,
  declared: Omit<GraphDraft["plan"], "state" | "start" | "nodes" | "loops">,
): GraphDraft {
  const plan = { ...declared, state: [], start: [], nodes: [], loops: [] };
  const defaults = new Map(owner?.graph.defaults);
  const graph: GraphDraft = {
    context,
    plan,
    place,
    owner,
    inline,
    defaults,
    ids: new Set(),
    nodes: new Map(),
    uses: [],
  };
  context.graphs.push(graph);
  return graph;
}

async function lowerNodes(
  graph: GraphDraft,
  keys: Pick<FileKeys, "nodes" | "start" | "finally">,
): Promise<void> {
  const { plan } = graph;
  const nodes = keys.nodes as JsonObject;
  const place = graph.place.at("nodes");
  const defaults = Object.fromEntries(Array.from(graph.defaults, ([key, { value }]) => [key, value]));
  const idle = idleNodes(nodes, keys.start, defaults);
  for (const id of idle) {
    const message = `Nothing leads to "${id}", so it is ignored, as a key that starts with x- is. To make it a node, name it in a "next" or in "start".`;
    place.at(id).warning("unreachable-node", message, { key: true });
  }
  const ids = place.keysInOrder(nodes).filter((id) => !idle.has(id));
  graph.ids = new Set(ids);
  if (ids.length === 0) place.error("missing-key", "A graph needs at least one node.", { key: true });

  for (const id of ids) {
    if (!NODE_ID.test(id)) {
      place
        .at(id)
        .error("type-mismatch", `"${id}" cannot be an id. Use letters, digits, _ and -.`, { key: true });
    } else if (id === "finally" && keys.finally) {
      place
        .at(id)
        .error("conflicting-keys", 'The graph has a "finally", so no node can have that id.', { key: true });
    }
    const draft = await lowerNode(
      { id, graph, role: "node", place: place.at(id) },
      nodes[id] as Json,
      children,
    );
    graph.nodes.set(id, draft);
    if (draft.node) plan.nodes.push(draft.node);
  }
  if (keys.finally) {
    const position = { id: "finally", graph, role: "finally", place: graph.place.at("finally") } as const;
    graph.finally = await lowerNode(position, keys.finally as Json, children);
    plan.finally = graph.finally.node;
  }
  const named = placedWords(keys.start, graph.place.at("start")).flatMap(([id, at]) =>
    resolveNode(id, at, graph),
  );
  if (Array.isArray(keys.start) && keys.start.length === 0) {
    graph.place.at("start").error("type-mismatch", '"start" needs at least one node.');
    graph.place.at("start").drop();
  }
  plan.start =
    keys.start === undefined ? ids.filter((id) => !mayBeNote(id)).slice(0, 1) : [...new Set(named)];
  checkWiring(graph);
}
