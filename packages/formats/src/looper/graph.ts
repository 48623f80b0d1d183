import type { Place } from "@graph/spec/internal";
import type { JsonObject } from "@graph/spec/json";
import type { PythonValue } from "./python/values.ts";

export const FORMAT_NAME = "graph_looper";
export const MATCHERS = ["contains", "matches", "equals", "not_empty", "always"] as const;

/** A graph_looper file with its defaults applied. */
export interface LooperGraph {
  name: string;
  description?: string;
  vars: JsonObject;
  limits: { maxSteps: number; maxSeconds: number; maxNodeVisits: number; maxParallel: number };
  nodes: LooperNode[];
  edges: LooperEdge[];
  place: Place;
}

/** What a handler needs of its node. */
export type NodeSettings = {
  id: string;
  type: string;
  mode?: string;
  prompt?: string;
  system?: string;
  schema?: JsonObject;
  maxInputChars?: number;
  keepLast?: number;
  labelFrom?: string;
  /** A gate's budget, or any other node's cap. */
  maxVisits: number;
  writes?: { key: string; append: boolean; limit?: number };
  choices: string[];
  onExhausted?: string;
  default?: string;
  source?: string;
  rules: Rule[];
  op: string;
  separator: string;
};

export interface LooperNode extends NodeSettings {
  title?: string;
  join: string;
  /** Absent if neither the node nor `defaults` names one. */
  model: string | undefined;
  /** Undefined if the file sets none. */
  maxTokens: number | undefined;
  /** Absent where the file leaves them to graph_looper's own defaults. */
  effort?: string;
  thinking?: boolean;
  incoming: LooperEdge[];
  outgoing: LooperEdge[];
  place: Place;
}

export type Rule = { choice: string; matcher: (typeof MATCHERS)[number]; value: PythonValue };

export interface LooperEdge {
  from: string;
  to: string;
  when?: string;
  label?: string;
  place: Place;
  /** Where the file names each end, since it may use either of two keys for one. */
  ends: { from: Place; to: Place };
}

/** A node's `builtIn.config`. Edges are in file order. */
export type NodeConfig = NodeSettings & {
  incoming: { from: string; when?: string; heading: string }[];
  outgoing: { to: string; when?: string }[];
};

export function asksModel({ type, mode, default: fallback }: NodeSettings): boolean {
  return type === "agent" || (type === "gate" && (mode !== "predicate" || fallback === undefined));
}
