import type { Json, JsonSchema } from "@graph/spec";
import type { CodeRef } from "@graph/spec/plan";

// A GraphForge file once it is checked: defaults are applied, every name resolves, and children are inlined.
// It is plain JSON. Paths are relative to the folder of the root file, and lists keep the file's order.

export const START = "START";
export const END = "END";
export const STREAM_MODES = ["values", "updates", "debug", "messages"] as const;
export type StreamMode = (typeof STREAM_MODES)[number];

export interface Agent {
  name: string;
  description?: string;
  file: string;
  /** The folder that holds `configs/`, or else that of the root file. */
  projectRoot: string;
  /** The folder of its code, from the project's root. A child's is inside its parent's. */
  sourceDir: string;
  state: State;
  memory?: { type: "in_memory" } | { type: "sqlite"; dbPath: string };
  streamMode?: StreamMode;
  /** With those that edges imply: tool nodes, and reviews that are not declared. */
  nodes: Node[];
  chains: Chain[];
  tools: Tool[];
  edges: Edge[];
  retriever?: Retriever;
  config: Config;
}

export interface State {
  type: "typeddict" | "pydantic";
  /** The two parts of `state_schema`. */
  module: string;
  className: string;
  fields: Field[];
  sharedFields: string[];
  /** Its only field is `messages`, so LangGraph's `MessagesState` can stand for it. */
  isMessagesState: boolean;
}

export interface Field {
  name: string;
  /** As the file writes it, without `Annotated`. */
  pythonType: string;
  /** `{}` for a type that JSON Schema cannot say. */
  schema: JsonSchema;
  /** What a node sees in pydantic state before the first write. Absent if the field is required there. */
  default?: Json;
  reducer: "replace" | "messages" | "append" | "sum" | "merge" | UserCode;
}

/** A function that the user writes. */
export interface UserCode {
  /** The dotted path, and the name in that module. */
  module: string;
  name: string;
  /** The TypeScript or JavaScript file that was found, or else where a new one belongs. */
  ref: CodeRef;
  exists: boolean;
}

export interface Model {
  provider: string;
  name: string;
  /** Absent: the model's own. */
  temperature?: number;
  maxTokens?: number;
}

interface NodeBase {
  name: string;
  description?: string;
  interruptBefore: boolean;
  interruptAfter: boolean;
}

export interface FunctionNode extends NodeBase {
  kind: "function";
  code: UserCode;
  isAsync: boolean;
  chains: string[];
}

export interface SupervisorNode extends NodeBase {
  kind: "supervisor";
  /** If it exists, it runs in place of the built-in decision. */
  code: UserCode;
  isAsync: boolean;
  chains: string[];
  model: Model;
  routeField: string;
  routesTo: string[];
  /** The text of `system_prompt`. */
  prompt?: string;
}

export interface ChildNode extends NodeBase {
  kind: "child";
  agent: Agent;
  /** The fields that both states have. */
  commonFields: string[];
}

/** The target of an interrupting edge that the file does not declare. Without `code`, it does nothing. */
export interface ReviewNode extends NodeBase {
  kind: "review";
  code: UserCode;
}

/** The `tool_node` of a `tool_loop`. It has every tool of the file. */
export interface ToolsNode extends NodeBase {
  kind: "tools";
}

export type Node = FunctionNode | SupervisorNode | ChildNode | ReviewNode | ToolsNode;

export interface Chain {
  name: string;
  description?: string;
  /** If it exists, it wraps the chain's `invoke`. */
  code: UserCode;
  model: Model;
  /** The system prompt, with single-brace variables. */
  prompt: string;
  tools: string[];
}

export interface Tool {
  name: string;
  description?: string;
  /** For an MCP tool only the names matter. */
  code: UserCode;
  /** Present for `source: mcp`. */
  serverUrl?: string;
}

/** `start` may be `START`, and any other node's name `END`. */
export type Edge =
  | { type: "standard"; start: string; end: string }
  | {
      type: "conditional";
      start: string;
      router: UserCode;
      /** Absent: the router gives the names of nodes. */
      mappings?: { value: string; to: string }[];
    }
  | { type: "supervisor_route"; start: string; field: string; routesTo: string[]; end: string }
  | { type: "tool_loop"; start: string; toolNode: string; end: string }
  | { type: "fan_out"; start: string; target: string; field: string; key: string; end: string };

export interface Retriever {
  provider: string;
  /** Of the Qdrant server. Absent for any other provider. */
  url?: string;
  /** The environment variable that holds its key. */
  keyVariable?: string;
  collection: string;
  embedding: { provider: string; name: string };
  topK: number;
}

/** `configs/config.yaml`. */
export interface Config {
  /** Absent if the project has none. */
  file?: string;
  chat: Model;
  embedding: { provider: string; name: string };
  vectorStore?: { name: string; url?: string; collection?: string; keyVariable?: string };
  urls: string[];
}
