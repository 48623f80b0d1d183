import type { Diagnostic } from "../diagnostics.ts";
import type { ParsedDocument } from "../document.ts";
import type { Read } from "../format.ts";
import type { Json, JsonSchema } from "../json/values.ts";
import type { Wiring } from "../loops.ts";
import type { GraphPlan, NodeBase, PlanNode } from "../plan/plan.ts";
import type { Place } from "./place.ts";

/** What one check shares between a graph's file and all the files that it includes. */
export interface CheckContext {
  read: Read;
  diagnostics: Diagnostic[];
  rootDir: string;
  hasRootFile: boolean;
  /** Every graph met so far, children included. Expressions are checked once all are known. */
  graphs: GraphDraft[];
  parse(file: string): Promise<ParsedDocument | undefined>;
  /** The length of all templates so far. One that several nodes share counts for each. */
  characters: number;
  /** The keys that nodes remember, by the name of their graph. */
  remembered: Map<string, Set<string>>;
}

/** A key of `defaults`, which a child in another file may inherit. */
export interface Default {
  value: Json;
  place: Place;
  owner: GraphDraft;
}

/** A graph's plan while it is being built, with what is needed to point at its source. */
export interface GraphDraft {
  context: CheckContext;
  plan: GraphPlan;
  place: Place;
  /** The node that holds this graph, if it is a child. */
  owner?: NodeDraft;
  /** The graph that declares this one as a tool. */
  caller?: GraphDraft;
  /** Its nodes are written inside its parent's file. */
  inline: boolean;
  defaults: Map<string, Default>;
  /** Every id in `nodes`, including those of nodes that are too broken to lower. */
  ids: ReadonlySet<string>;
  nodes: Map<string, NodeDraft>;
  finally?: NodeDraft;
  wiring?: Wiring;
  /** Whether every edge was read, every node can run and every loop ends. The proofs need all three. */
  isWiringValid?: boolean;
  /** Whether an edge names a node that does not exist, and no id is near enough to be what was meant. */
  hasUnknownTarget?: boolean;
  /** Its templates and conditions, which are checked once every node is known. */
  uses: Use[];
}

/** A node's plan while it is being built, with what is needed to point at its source. */
export interface NodeDraft {
  id: string;
  graph: GraphDraft;
  /** Where it stands: among the graph's `nodes`, as a map's `each`, or as the graph's `finally`. */
  role: "node" | "each" | "finally";
  /** The map that this node is the `each` of. */
  parent?: NodeDraft;
  place: Place;
  /** Where one of its keys is written: on the node, or in `defaults`. */
  at(key: string): Place;
  /** Whether one of its own keys was dropped as invalid. What then seems to be missing is not reported. */
  hasInvalidKey?: boolean;
  /** The part of its plan that every type has. It may be there when the rest is too broken to lower. */
  wiring?: NodeBase;
  /** Absent if the node is too broken to lower. */
  node?: PlanNode;
  each?: NodeDraft;
  child?: GraphDraft;
}

/** One use of a template or a condition, and where it is written. */
export interface Use {
  source: string;
  kind: "template" | "condition";
  place: Place;
  /** The node that it is written in. Absent for one in `tools`, which any node may call. */
  node?: NodeDraft;
  /** Names that exist only here, such as `result` in `set`. */
  locals?: Record<string, () => JsonSchema>;
  /** There is no run yet, as in a trigger, so `locals` are the only names. */
  isBeforeRun?: boolean;
}

/** A graph's own nodes, with its `finally` and the `each` of its maps. */
export function allNodes(graph: GraphDraft): NodeDraft[] {
  const all: NodeDraft[] = [];
  for (const outer of [...graph.nodes.values(), graph.finally])
    for (let draft = outer; draft; draft = draft.each) all.push(draft);
  return all;
}

/** The nearest graph that has a file of its own, whose `vars` an inline child sees. */
export function fileOf(graph: GraphDraft): GraphDraft {
  return graph.inline && graph.owner ? fileOf(graph.owner.graph) : graph;
}

/**
 * Whether a declaration was dropped as invalid, here or in a graph around this one. Its uses are then not reported
 * too.
 */
export function isInvalidDeclaration(graph: GraphDraft, section: string, name: string): boolean {
  const { place, owner } = fileOf(graph);
  return (
    place.at(section, name).damaged ||
    (owner !== undefined && isInvalidDeclaration(owner.graph, section, name))
  );
}
