import type { JsonObject } from "@graph/spec";
import type { Model } from "../model.ts";

// The `config` of the handlers: all that the lowering tells them.

export const HANDLERS = ["node", "tools", "route"] as const;
/** The alias of the retriever among the plan's tools, which no tool of the file can have. */
export const RETRIEVER = "(retriever)";

/** An edge that is decided at run time. */
export type Branch =
  | { kind: "router" | "field"; source: string; choices?: Record<string, string>; dry?: string }
  | { kind: "tools"; calls: string; done: string }
  | { kind: "items"; field: string; choice: string };

export interface Step {
  fields: string[];
  /** The fields that hold messages. A tool loop and a supervisor read the first. */
  messageFields: string[];
  /** For pydantic state. */
  defaults?: JsonObject;
  required?: string[];
  branches: Branch[];
}

export interface ChainStep {
  model: Model;
  prompt: string;
  tools: string[];
  /** Its name in the node's code. */
  code?: string;
}

export interface Supervision {
  model: Model;
  field: string;
  routes: { name: string; description?: string }[];
  prompt?: string;
}

export interface NodeStep extends Step {
  name: string;
  /** Its code has a function named `node`. */
  hasFunction: boolean;
  chains: Record<string, ChainStep>;
  /** The file's tools, each with the name to try first on its MCP server. */
  tools: Record<string, string | null>;
  hasRetriever: boolean;
  supervision?: Supervision;
  /** For a fan_out's worker: the key of its item. */
  key?: string;
}

export interface ToolsStep extends Step {
  tools: NodeStep["tools"];
}
