import { isList, isObject, type Json, type JsonObject } from "@graph/spec/json";
import type { Branch, LoopGraph, LoopNode } from "../graph.ts";
import { isPrimitive, PRIMITIVES } from "../primitives.ts";
import { at, type Findings, type Location } from "./findings.ts";
import { checkRoute } from "./route.ts";
import { readEdges, walkOrder } from "./wiring.ts";

const DEFAULT_MAX_PARALLEL = 4;
const MAX_DEPTH = 32;
/** Retries have no delay and cost no budget, so nothing else would end them. */
const MAX_RETRIES = 1000;

/** Whether it may name a node or a saved graph. */
export const isLoopId = (id: unknown): id is string =>
  typeof id === "string" && /^[A-Za-z0-9][A-Za-z0-9_-]{0,63}$/.test(id);

export const locationOf = (graph: Location, id: string): Location => ({
  path: [...graph.path, "nodes", id],
  label: `${graph.label} node '${id}'`,
});

/** Undefined if it has an error. `depth` counts the branches around it. */
export function readGraph(
  value: Json | undefined,
  location: Location,
  found: Findings,
  depth = 0,
): LoopGraph | undefined {
  if (!isObject(value)) return found.mismatch(location, "an object with 'nodes' and 'edges'", value);
  const before = found.errors;
  const { nodes: written, description } = value;
  const edges = value.edges ?? [];
  if (!isObject(written)) found.mismatch(at(location, "nodes"), "an object of nodes by id", written);
  else if (Object.keys(written).length === 0)
    found.error(at(location, "nodes"), "missing-key", "'nodes' is empty; add a node");
  if (!isList(edges)) found.mismatch(at(location, "edges"), "a list", edges);
  const settings = {
    name: found.text(at(location, "name"), value.name),
    description: typeof description === "string" ? description : undefined,
    budget: found.integer(at(location, "budget"), value.budget, 0),
    maxParallel: found.integer(at(location, "max_parallel"), value.max_parallel, 1) ?? DEFAULT_MAX_PARALLEL,
  };
  if (!isObject(written)) return undefined;

  const byId = new Map(
    Object.entries(written).map(([id, node]) => [id, readNode(id, node, location, found, depth)]),
  );
  if (isList(edges)) readEdges(edges, byId, location, found);
  // The rules from here on would only repeat what is wrong above.
  if (found.errors > before) return undefined;
  const declared = [...byId.values()] as LoopNode[];
  for (const node of declared)
    if (node.primitive === "route") checkRoute(node, locationOf(location, node.id), found);
  const nodes = walkOrder(declared, (id) => locationOf(location, id), location, found);
  return found.errors > before ? undefined : { ...location, ...settings, nodes };
}

function readNode(
  id: string,
  value: Json,
  graph: Location,
  found: Findings,
  depth: number,
): LoopNode | undefined {
  const location = locationOf(graph, id);
  if (!isLoopId(id))
    found.error(
      location,
      "invalid-id",
      "an id has 1 to 64 of [A-Za-z0-9_-], and starts with a letter or a digit",
    );
  if (!isObject(value)) return found.mismatch(location, "an object with a 'primitive'", value);

  const { primitive, config = {} } = value;
  if (!isPrimitive(primitive)) {
    const available = PRIMITIVES.map(({ name }) => name).join(", ");
    if (typeof primitive !== "string")
      return found.mismatch(at(location, "primitive"), `one of ${available}`, primitive);
    const message = `unknown primitive '${primitive}' (available: ${available})`;
    return found.error(at(location, "primitive"), "unknown-primitive", message);
  }
  if (primitive === "act" && depth > 0) {
    const message =
      "'act' has side effects, so it cannot be in a branch; use 'research', or act after the merge";
    found.error(at(location, "primitive"), "act-in-branch", message);
  }
  if (!isObject(config)) found.mismatch(at(location, "config"), "an object", config);
  return {
    id,
    path: location.path,
    primitive,
    config: isObject(config) ? config : {},
    budget: found.integer(at(location, "budget"), value.budget, 0),
    ...readPolicy(value.on_failure ?? "abort", at(location, "on_failure"), found),
    branches: readBranches(value, at(location, "branches"), graph, found, depth),
    position: -1,
    sources: [],
    targets: [],
    controls: [],
  };
}

function readPolicy(value: Json, location: Location, found: Findings): Pick<LoopNode, "retries" | "skips"> {
  const given = isObject(value) ? value.op : value;
  const op = typeof given === "string" ? given.trim().toLowerCase() : "";
  const count = isObject(value)
    ? (found.integer(at(location, "count"), value.count, 1) ?? 1)
    : Number(/^retry\((\d{1,15})\)$/.exec(op)?.[1]);
  if (count > MAX_RETRIES)
    found.error(location, "too-large", `a node may retry at most ${MAX_RETRIES} times`);
  if (op === "abort" || op === "skip") return { retries: 0, skips: op === "skip" };
  if (isObject(value) ? op === "retry" : !Number.isNaN(count)) return { retries: count, skips: false };
  found.mismatch(location, `"abort", "skip", "retry(n)" or { "op": "retry", "count": n }`, value);
  return { retries: 0, skips: false };
}

function readBranches(
  node: JsonObject,
  location: Location,
  graph: Location,
  found: Findings,
  depth: number,
): Branch[] {
  const { branches = null } = node;
  if (branches === null) return [];
  if (node.primitive !== "parallel")
    return found.error(location, "conflicting-keys", "only a 'parallel' node has 'branches'") ?? [];
  if (!isList(branches)) return found.mismatch(location, "a list", branches) ?? [];
  if (branches.length === 0)
    return found.error(location, "missing-key", "'branches' is empty; add a branch") ?? [];
  if (depth >= MAX_DEPTH)
    return found.error(location, "too-large", `branches may be nested at most ${MAX_DEPTH} deep`) ?? [];

  return branches.flatMap((branch, index): Branch | [] => {
    const here = { path: [...location.path, index], label: `${location.label} branches[${index}]` };
    if (!isObject(branch)) return found.mismatch(here, "an object with a 'graph'", branch) ?? [];
    const name = found.text(at(here, "name"), branch.name) || String(index);
    const budget = found.integer(at(here, "budget"), branch.budget, 0);
    const inner = { path: [...here.path, "graph"], label: `${graph.label} branch '${name}'` };
    const read = readGraph(branch.graph, inner, found, depth + 1);
    return read ? { name, budget, graph: read } : [];
  });
}
