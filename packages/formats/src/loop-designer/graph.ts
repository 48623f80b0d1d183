import type { JsonObject } from "@graph/spec/json";
import { DEFAULT_COSTS, type Primitive } from "./primitives.ts";

export type Path = readonly (string | number)[];

/** A document that has been checked, with its defaults applied. */
export interface LoopGraph {
  path: Path;
  /** How messages name it, as in `graph branch 'web'`. */
  label: string;
  name?: string;
  description?: string;
  budget?: number;
  maxParallel: number;
  /** In the order that they run. */
  nodes: LoopNode[];
}

export interface LoopNode {
  id: string;
  path: Path;
  primitive: Primitive;
  config: JsonObject;
  budget?: number;
  retries: number;
  skips: boolean;
  branches: Branch[];
  /** Its place in the walk. */
  position: number;
  /** One for each data edge, in declared order. */
  sources: LoopNode[];
  targets: LoopNode[];
  /** Only the first can fire. */
  controls: Control[];
}

export interface Branch {
  name: string;
  budget?: number;
  graph: LoopGraph;
}

export interface Control {
  path: Path;
  to: LoopNode;
  maxPasses: number;
}

export function costOf({ primitive, budget }: LoopNode): number {
  const usual = DEFAULT_COSTS[primitive];
  return usual === undefined ? 0 : (budget ?? usual);
}

export const distinct = <T>(items: readonly T[]): T[] => [...new Set(items)];

/** The most visits of each node, by position. Only a control edge that leads back over a node can repeat it. */
export function mostVisits({ nodes }: LoopGraph): number[] {
  const changes = new Array<number>(nodes.length + 1).fill(0);
  for (const { position, controls } of nodes) {
    const [control] = controls;
    if (!control || control.to.position > position) continue;
    changes[control.to.position] = (changes[control.to.position] as number) + control.maxPasses;
    changes[position + 1] = (changes[position + 1] as number) - control.maxPasses;
  }
  let visits = 1;
  return nodes.map(({ position }) => {
    visits += changes[position] as number;
    return visits;
  });
}
