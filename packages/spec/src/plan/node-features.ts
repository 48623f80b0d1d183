import { GraphError } from "../errors/graph-error.ts";
import type { JsonSchema } from "../json/values.ts";
import type {
  BuiltIn,
  CodeNode,
  CodeRef,
  CommandNode,
  GenerateNode,
  GraphNode,
  MapNode,
  ModelSettings,
  OutputNode,
  PlanNode,
  PromptSettings,
  ToolNode,
} from "./plan.ts";

export type NodeOfType<Type extends PlanNode["type"]> = Extract<PlanNode, { type: Type }>;

/** Turns a table with a function for each type of node into one function. A table that lacks a type does not compile. */
export function byNodeType<Result>(
  table: { [Type in PlanNode["type"]]: (node: NodeOfType<Type>) => Result },
): (node: PlanNode) => Result {
  const entries = new Map(Object.entries(table)) as Map<string, (node: PlanNode) => Result>;
  return (node) => {
    const entry = entries.get(node.type);
    if (entry) return entry(node);
    throw new GraphError(
      "newer-version",
      `The node "${node.id}" has the type "${node.type}", which this release does not know. Upgrade Graph.`,
    );
  };
}

/** What decides the price of a call that transcribes or generates, besides its model and its input. */
export interface MediaWork extends Pick<GenerateNode, "size" | "seconds"> {
  kind: GenerateNode["make"] | "transcript";
}

/** What a node holds and uses, in terms that do not depend on its type. What it lacks is undefined. */
export interface NodeFeatures {
  /** The node that it runs for each item of a list. */
  items?: Pick<MapNode, "each" | "over" | "maxItems" | "maxParallel" | "settle">;
  /** The graph that it runs. */
  child?: Pick<GraphNode, "graph" | "with" | "share" | "builtIn">;
  /** The models that it may call, of whatever kind. */
  models?: Pick<ModelSettings, "model" | "fallbackModels">;
  /** How it prompts those models, if they are chat models. */
  chat?: PromptSettings;
  /** What it has those models do, if they transcribe or generate. A retry or a resume keeps what has been paid for. */
  mediaWork?: MediaWork;
  /** Its work is one conversation with a model, which a retry or a resume goes on with. */
  isConversation?: boolean;
  /** It gives the text that its model writes, unchecked. Without `isOneReply`, a reply may only lead up to a call. */
  prose?: { isOneReply: boolean };
  /** Its model chooses by calling a tool, and its result is `{ choice, text }`. */
  handoff?: { default: string; isInHistory: boolean };
  /** Later visits read what its earlier ones said. */
  isResident?: boolean;
  /** Its code judges a model's answers. After `invalid-output` it needs new ones, since it would only refuse these again. */
  judgesAnswers?: boolean;
  /** It only waits for the outside world, so its timeout runs even while the run is paused. `late` begins the error. */
  waits?: { late: string; choiceOnTimeout: string | undefined };
  /** Templates for the files and URLs that it reads. */
  attach?: readonly string[];
  /** The tools that it may call. */
  tools?: readonly string[];
  /** The call that it makes, if that is all it does. */
  toolCall?: Pick<ToolNode, "tool" | "with">;
  /** The program that it starts. */
  program?: Pick<CommandNode, "command" | "stdin" | "cwd" | "env">;
  /** What it asks a person for. */
  question?: { choices: string[]; form: JsonSchema | null };
  /** The name of the signal whose data is its result. */
  signal?: string;
  /** The node itself, if the user's function does its work. */
  handler?: CodeNode;
  /** The handler of the plan's format that does its work. */
  builtIn?: BuiltIn;
  /** The user's modules that it loads. */
  modules?: readonly CodeRef[];
  /** The state fields that its handler may update. */
  writes?: readonly string[];
  /** The declared fields of its result. */
  output?: JsonSchema;
  /** The value that it gives as its graph's output, or the message that it fails the graph with. */
  end?: Pick<OutputNode, "value" | "fail">;
}

/** Code that works on plans asks this, and never compares `node.type`, so that it also works on a type that is added. */
export const featuresOf: (node: PlanNode) => NodeFeatures = byNodeType<NodeFeatures>({
  agent: (node) => ({
    models: node,
    chat: node,
    isConversation: true,
    prose: node.output ? undefined : { isOneReply: node.tools.length === 0 && !node.handoff },
    handoff: node.handoff && { ...node.handoff, isInHistory: node.historyWrite },
    isResident: node.resident,
    attach: node.attach,
    tools: node.tools,
    output: node.output,
  }),
  gate: (node) => {
    const chat = node.prompt === undefined ? undefined : node;
    return { models: chat, chat, isConversation: true, isResident: node.resident, attach: node.attach };
  },
  transcribe: (node) => ({ models: node, mediaWork: { kind: "transcript" } }),
  generate: (node) => ({
    models: node,
    mediaWork: { kind: node.make, size: node.size, seconds: node.seconds },
  }),
  human: ({ choices = [], form = null, onTimeout }) => ({
    waits: { late: "Nobody answered", choiceOnTimeout: onTimeout },
    question: { choices: choices.map(({ name }) => name), form },
  }),
  receive: ({ signal, output }) => ({
    waits: { late: `No signal "${signal}" came`, choiceOnTimeout: undefined },
    signal,
    output,
  }),
  code: (node) => ({
    handler: node.builtIn ? undefined : node,
    builtIn: node.builtIn,
    modules: [...(node.run ? [node.run] : []), ...Object.values(node.builtIn?.code ?? {})],
    models: node.calls,
    chat: node.calls,
    prose: importedProse(node),
    isResident: node.builtIn?.actsAs === "resident",
    judgesAnswers: node.builtIn !== undefined,
    tools: node.calls?.tools,
    writes: node.writes,
    output: node.output,
  }),
  command: (node) => ({ program: node, output: node.output }),
  tool: (node) => ({ tools: [node.tool], toolCall: node }),
  transform: () => ({}),
  map: (node) => ({ items: node }),
  graph: (node) => ({ child: node }),
  output: (node) => ({ end: node }),
});

function importedProse({ calls, builtIn }: CodeNode): NodeFeatures["prose"] {
  if (!calls || !builtIn) return undefined;
  const { actsAs, config, isImplicit } = builtIn;
  const isChecked = Boolean(config.schema) || config.regex !== undefined;
  const isAgent = (actsAs === "agent" || actsAs === "resident") && !isImplicit;
  return isAgent && !isChecked ? { isOneReply: calls.tools.length === 0 } : undefined;
}

/** Whether its result is its graph's output. */
export function isOutput(node: PlanNode): boolean {
  const { end, builtIn } = featuresOf(node);
  return end !== undefined || builtIn?.actsAs === "output";
}
