import type { Diagnostic } from "../diagnostics.ts";
import type { ParsedDocument } from "../document.ts";
import type { Read } from "../format.ts";
import type { Json, JsonSchema } from "../json/values.ts";
import type { Wiring } from "../loops.ts";
import type { GraphPlan, NodeBase, PlanNode } from "../plan/plan.ts";
import type { Place } from "./place.ts";

/** What the files of one graph share while they are checked. */
export interface Checking {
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
  checking: Checking;
  plan: GraphPlan;
  place: Place;
  /** The node that holds this graph, if it is a child. */
  owner?: NodeDraft;
  /** The graph that declares this one as a tool. */
  caller?: GraphDraft;
  inline: boolean;
  defaults: Map<string, Default>;
  /** Every id in `nodes`, also of nodes too broken to lower. */
  ids: ReadonlySet<string>;
  nodes: Map<string, NodeDraft>;
  finally?: NodeDraft;
  wiring?: Wiring;
  /** Whether the wiring is whole and without fault, so that proofs can build on it. */
  wired?: boolean;
  /** Whether an edge names a node that is not there, and no node is like it. */
  dangles?: boolean;
  uses: Use[];
}

export interface NodeDraft {
  id: string;
  graph: GraphDraft;
  role: "node" | "each" | "finally";
  /** The map that this node is the `each` of. */
  parent?: NodeDraft;
  place: Place;
  /** Where one of its keys is written: on the node, or in `defaults`. */
  at(key: string): Place;
  /** Whether one of its own keys was refused. */
  refused?: boolean;
  /** The keys that every type has, which may be readable when the rest is not. */
  wiring?: NodeBase;
  /** Absent if the node is too broken to lower. */
  node?: PlanNode;
  each?: NodeDraft;
  child?: GraphDraft;
}

/** A template or a condition, and where it is written. */
export interface Use {
  source: string;
  kind: "template" | "condition";
  place: Place;
  /** Absent in `tools`, which any node may call. */
  node?: NodeDraft;
  /** Names that exist only here, such as `result` in `set`. */
  locals?: Record<string, () => JsonSchema>;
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

/** Whether a declaration was refused, here or in a graph around this one. Its uses are then not at fault. */
export function wasRefused(graph: GraphDraft, section: string, name: string): boolean {
  const { place, owner } = fileOf(graph);
  return place.at(section, name).damaged || (owner !== undefined && wasRefused(owner.graph, section, name));
}
