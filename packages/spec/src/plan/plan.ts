import type { Json, JsonObject, JsonSchema } from "../json/values.ts";
import type { ChatQuirks } from "./quirks.ts";

export const PLAN_VERSION = 2;

/**
 * A checked graph as plain JSON, with defaults applied and children and prompt files inlined.
 * Templates stay as text, durations are milliseconds, and paths are relative to the root graph's folder.
 */
export interface Plan extends GraphPlan {
  version: 1 | typeof PLAN_VERSION;
  limits: Limits;
  /** The name of the format that it was imported from. */
  format?: string;
  /** The `*.graph.ts` files that it includes, by their paths from its folder. */
  graphModules?: string[];
  /** Of a graph that is written in code: by the place of each Standard Schema, a digest of what it declared. */
  checks?: Record<string, string>;
}

export interface Limits {
  maxCost?: number;
  maxTokens?: number;
  maxModelCalls?: number;
  maxUnits?: number;
  maxSteps?: number;
  maxSeconds?: number;
  maxParallel: number;
}

export interface GraphPlan {
  name: string;
  /** Its file states no name, so its memory is that file's alone. Version 1 does not say. */
  isNamedByFile?: true;
  description?: string;
  /** The folder of the file that holds this graph. */
  dir: string;
  /** Of a child or a tool that is a `*.graph.ts`: its entry in `graphModules`. */
  module?: string;
  input: JsonSchema;
  output?: JsonSchema;
  /** Absent in an inline child, which sees its parent's. */
  vars?: JsonObject;
  state: StateField[];
  models: Record<string, ModelEntry>;
  tools: Record<string, ToolEntry>;
  /** The plugins that its own file declares under an alias that the graph around it has too. */
  redeclared?: string[];
  /** By alias, the graphs of the `graph` tools that this file declares. A child finds inherited ones in its parent. */
  toolGraphs?: Record<string, GraphPlan>;
  /** What its own file allows each call of a child or a tool, within the limits of the graphs around it. */
  ownLimits?: Partial<Limits>;
  start: string[];
  /** In file order, which several scheduling rules depend on. */
  nodes: PlanNode[];
  /** Each loop comes after the one around it. */
  loops: Loop[];
  finally?: PlanNode;
  /** A format's own order of running, in place of the default. `module` exports it, and is the same throughout a plan. */
  schedule?: { module: string; options: JsonObject };
  /** A template for the output, in place of a node's result. It can read `input`, `vars`, `state` and `results`. */
  returns?: Json;
}

export interface Loop {
  head: string;
  /** Its own nodes, without those of the loops inside it. */
  nodes: string[];
  /** The position in `loops` of the loop around it. */
  parent?: number;
}

export type BuiltInReducer = "replace" | "append" | "merge" | "sum" | "messages";

export interface StateField {
  name: string;
  schema: JsonSchema;
  reduce: BuiltInReducer | CodeRef;
  scope: "run" | "thread";
}

/** `./file.ts#name` */
export interface CodeRef {
  module: string;
  name: string;
}

/** USD per million tokens. */
export interface Price {
  input: number;
  cachedInput?: number;
  /** Of input that is written to the prompt cache. */
  cacheWrite?: number;
  output: number;
}

/** USD, for a model that transcribes or generates. */
export interface UnitPrice {
  second?: number;
  character?: number;
  image?: number;
}

/** Its strings may hold `${NAME}`. Without `provider`, `model` is `provider/model`. */
export interface ModelEntry {
  provider?: string;
  /** A package or an executable that is the provider, which `provider` then only names. */
  source?: { kind: "plugin" | "command"; name: string; config?: JsonObject; dir: string };
  model: string;
  baseUrl?: string;
  apiKeyEnv?: string;
  price?: Price;
  unitPrice?: UnitPrice;
  context?: number;
  /** Requests a second. */
  rate?: number;
  options?: JsonObject;
  quirks?: Partial<ChatQuirks>;
}

/** What is known of a model besides its price. */
export interface ModelFacts {
  /** The most tokens of one call, input and output together. */
  context?: number;
  /** The most input tokens, if that is less than `context`. */
  maxInput?: number;
  /** The longest output, reasoning included. */
  maxOutput?: number;
  /**
   * - `none`: it does not think.
   * - `budget`, `adaptive`, `either`: a Claude model that takes a budget of tokens, decides for itself, or does both.
   * - `effort`: another maker's model, which thinks as hard as it is asked to.
   * - `always`: it cannot be told not to. Such a Claude model is also adaptive.
   */
  thinking?: "none" | "budget" | "adaptive" | "either" | "effort" | "always";
  /** Known of Claude models only, of which the older ones refuse an effort. */
  takesEffort?: boolean;
  /** The tokens that the vendor puts before every prompt, and bills. */
  preamble?: number;
  /** A request's `maxTokens` limits only the answer, and not the reasoning before it. */
  thinksWithoutLimit?: true;
}

/** With neither `run` nor `source`, it is the tool that the runtime has under this alias. */
export interface ToolEntry {
  run?: CodeRef;
  source?: { kind: string; config: JsonObject; dir: string };
  description?: string;
  input?: JsonSchema;
  /** The input if `run` names a bare function, which cannot state its own. */
  defaultInput?: JsonSchema;
  with?: JsonObject;
  approve?: true | string;
  /** The most of a result that a model is shown. */
  maxChars?: number;
  /** The state fields that it may update. */
  writes?: string[];
}

export interface Choice {
  name: string;
  to: string[];
  description?: string;
}

export interface DrawnEdge {
  to: string;
  label?: string;
  choice?: string;
  /** It stands for no edge of the plan, and counts as taken when both of its ends ran. */
  isImplied?: true;
  isBack?: true;
}

export interface NodeBase {
  id: string;
  title?: string;
  description?: string;
  /** Empty if the node has `choices`, unless its handler is built in. */
  next: string[];
  choices?: Choice[];
  /** A condition. If it does not hold, the visit is passed over. A node with `choices` has none. */
  when?: string;
  /** The fewest successes among a map's items, or else among the visit's messages. */
  minOk?: number;
  maxVisits?: number;
  onExhausted?: string;
  reset?: string[];
  retry?: { count: number; delay: number };
  timeout?: number;
  delay?: number;
  /** Absent: the failure aborts. */
  onFailure?: "skip" | { next: string[] };
  set?: JsonObject;
  remember?: { key: string; append: boolean; limit?: number };
  pause?: "before" | "after";
  /** Whether the end user sees its text as it comes. Absent: only if nothing can still block it. */
  public?: boolean;
  units?: number;
  /** Absent: `auto`. */
  join?: "all" | "any";
  /** What an imported format has proved of its visits. The bounds of such a plan rest on this alone. */
  mostVisits?: number;
  /** The arrows that its file has, for diagrams to show in place of the edges that it was lowered to. */
  drawn?: DrawnEdge[];
  /** Does the work of a code node, or gives the input of a graph node's child. */
  builtIn?: BuiltIn;
}

/** A handler that is part of the plan's format, or else of the program that made the plan. */
export interface BuiltIn {
  handler: string;
  config: JsonObject;
  /** The user's functions that the handler may call, by names of its own choosing. */
  code?: Record<string, CodeRef>;
  /** The node is drawn as this, and as an `output` it gives the run's output. */
  actsAs?: Exclude<PlanNode["type"], "map" | "graph"> | "resident" | "input";
  /** The file has no such node, so a test's `path` leaves it out. */
  isImplicit?: boolean;
}

export interface ModelSettings {
  model?: string;
  fallbackModels?: string[];
  system?: string;
  repairs: number;
  maxTokens: number;
  /** The author did not choose `maxTokens`, so it gives way to the model's own limits and to the budget. */
  isMaxTokensDefault?: true;
  maxInputChars?: number;
  maxContextTokens?: number;
  effort?: string;
  thinking?: boolean | number;
  temperature?: number;
}

/** An earlier turn that shows a model what to do. Neither text is a template, and `answer` is as the model would write it. */
export interface Example {
  prompt: string;
  answer: string;
}

export interface PromptSettings extends ModelSettings {
  prompt?: string;
  examples?: Example[];
  /** Only so many are sent, the nearest to the prompt. Absent if that is all of them. */
  maxExamples?: number;
  attach?: string[];
  history?: string;
  resident?: boolean;
  keepLast?: number;
}

export interface AgentNode extends NodeBase, PromptSettings {
  type: "agent";
  output?: JsonSchema;
  tools: string[];
  maxTurns: number;
  onMaxTurns: "fail" | "answer";
  keepsCutText?: boolean;
  historyWrite: boolean;
  /** Its choices are tools, and `default` is taken when it only answers. It then has no `output`. */
  handoff?: { default: string };
}

export type Rule = { choice: string } & (
  | { if: string }
  | { contains: string[] }
  | { matches: string }
  | { equals: string }
  | { notEmpty: boolean }
);

export interface GateNode extends NodeBase, PromptSettings {
  type: "gate";
  pinned?: string;
  source: string;
  rules: Rule[];
  default?: string;
  fallback?: string;
}

export interface TranscribeNode extends NodeBase, Pick<ModelSettings, "model" | "fallbackModels"> {
  type: "transcribe";
  audio: string;
  language?: string;
  prompt?: string;
  /** A longer recording is refused. */
  maxSeconds?: number;
}

export interface GenerateNode extends NodeBase, Pick<ModelSettings, "model" | "fallbackModels"> {
  type: "generate";
  make: "speech" | "image" | "video";
  prompt: string;
  /** A longer prompt is refused. */
  maxChars?: number;
  /** Of the file. */
  name?: string;
  voice?: string;
  instructions?: string;
  format?: string;
  size?: string;
  quality?: string;
  seconds?: number;
}

export interface HumanNode extends NodeBase {
  type: "human";
  prompt: string;
  form?: JsonSchema;
  onTimeout?: string;
}

export interface ReceiveNode extends NodeBase {
  type: "receive";
  signal: string;
  output?: JsonSchema;
}

export interface CodeNode extends NodeBase {
  type: "code";
  run?: CodeRef;
  with: JsonObject;
  output?: JsonSchema;
  writes: string[];
  /** Present if the handler may call a model. */
  calls?: ModelSettings & { tools: string[]; maxTurns: number };
}

export interface CommandNode extends NodeBase {
  type: "command";
  command: string[];
  stdin?: string;
  cwd?: string;
  env?: Record<string, string>;
  output?: JsonSchema;
  okCodes: number[];
}

export interface ToolNode extends NodeBase {
  type: "tool";
  tool: string;
  with: JsonObject;
}

export interface TransformNode extends NodeBase {
  type: "transform";
  value: Json;
}

export interface MapNode extends NodeBase {
  type: "map";
  over: Json;
  each: PlanNode;
  maxItems: number;
  maxParallel?: number;
  settle: boolean;
}

export interface GraphNode extends NodeBase {
  type: "graph";
  graph: GraphPlan;
  with?: Json;
  share: string[];
  /** The fields that its `builtIn` may update. The writes apply only if it skips the visit. */
  writes?: string[];
}

export interface OutputNode extends NodeBase {
  type: "output";
  value: Json;
  fail?: string;
}

export type PlanNode =
  | AgentNode
  | GateNode
  | TranscribeNode
  | GenerateNode
  | HumanNode
  | ReceiveNode
  | CodeNode
  | CommandNode
  | ToolNode
  | TransformNode
  | MapNode
  | GraphNode
  | OutputNode;

/** The name of the tool that stands for a choice of an agent with `handoff`. */
export const handoffToolOf = (choice: string): string => `transfer_to_${choice}`;

/** Where a node's failure route leads. */
export function failureTargets(node: NodeBase): string[] {
  return typeof node.onFailure === "object" ? node.onFailure.next : [];
}

/** Every node that this one can send to, once each. */
export function successors(node: NodeBase): string[] {
  const targets = new Set(node.next);
  for (const { to } of node.choices ?? []) for (const id of to) targets.add(id);
  for (const id of failureTargets(node)) targets.add(id);
  return [...targets];
}
