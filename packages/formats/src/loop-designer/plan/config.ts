import type { JsonObject } from "@graph/spec/json";
import type { Port, Primitive } from "../primitives.ts";

// What lowering tells the handlers. Plans store it, so a change here must still read the old shape.

export type NodeConfig = {
  id: string;
  primitive: Primitive;
  position: number;
  /** The document's `config`. */
  own: JsonObject;
  cost: number;
  attempts: number;
  /** The root graph's `budget`. */
  ceiling?: number;
  /** One for each incoming data edge. Empty unless the node merges or a route may prune it. */
  sources: string[];
  /** Those of them that are routes. */
  routes: string[];
  /** The ports that it needs a value in: one of each list. */
  needs: (readonly Port[])[];
  control?: { to: string; position: number; maxPasses: number };
};

export type BranchConfig = { name: string; index: number; ceiling?: number };

/** `branches` are node ids. */
export type DispatchConfig = { branches: string[]; atOnce: number };

/** The choices of a node that has a control edge. */
export const REPEAT = "repeat";
export const CONTINUE = "continue";
