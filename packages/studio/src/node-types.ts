import type { JsonObject } from "@graph/spec";
import { choicesForMake } from "@graph/spec/internal";
import { getOwn, toText } from "@graph/spec/json";
import type { NodeOfType, PlanNode } from "@graph/spec/plan";

/** A hue, and strokes on a grid of 24. Nodes that do like work share a hue. */
export type Icon = [hue: number, path: string];

interface Narrowing {
  /** Further keys to show. */
  usual: string[];
  /** The keys that cannot apply. */
  unfit: string[];
  /** By key, the values that can. */
  options: Record<string, readonly string[]>;
}

/** How Studio shows and edits one type of node. Its keys and their help come from the file's JSON Schema. */
interface NodeType<Node extends PlanNode> {
  icon: Icon;
  /** A line for the palette. */
  about: string;
  /** The keys that a new node starts with. */
  seed: JsonObject;
  /** The keys that its form shows even when they are not set. In the editor, the first also labels its box. */
  usual: string[];
  /** For a form that depends on what has been chosen in it. */
  narrow?(written: JsonObject): Narrowing;
  /** What its model must give, if that is not a chat's reply. The model in `defaults` is then not for it. */
  modelKind?(written: JsonObject): string;
  /** What its box says in the diagram of a run, if it has no description. */
  summary(node: Node): string;
  /** `choices`: each wire from it is a choice. `none`: it ends its branch. Default: wires lead straight to nodes. */
  wires?: "choices" | "none";
  /** Whatever its keys are, adding one needs `--allow-code`. */
  runsCode?: boolean;
}

const textOf = ({ value }: { value: unknown }): string => (typeof value === "string" ? value : "");

/** In the order of the palette. */
export const NODE_TYPES: { [Type in PlanNode["type"]]: NodeType<NodeOfType<Type>> } = {
  agent: {
    icon: [280, "M12 3l2.2 6.8L21 12l-6.8 2.2L12 21l-2.2-6.8L3 12l6.8-2.2z"],
    about: "Asks a model, which may use tools",
    seed: { prompt: "{{ previous }}" },
    usual: ["prompt", "system", "model", "tools", "output"],
    summary: ({ prompt = "" }) => prompt,
  },
  gate: {
    icon: [70, "M12 3l9 9-9 9-9-9z"],
    about: "Chooses a branch, by rules or by a model",
    seed: { prompt: "{{ previous }}" },
    usual: ["prompt"],
    summary: ({ prompt = "" }) => prompt,
    wires: "choices",
  },
  transcribe: {
    icon: [280, "M9 6a3 3 0 0 1 6 0v5a3 3 0 0 1-6 0zM5.5 11a6.5 6.5 0 0 0 13 0M12 17.5V21"],
    about: "Turns a recording into text",
    seed: { audio: "{{ previous }}" },
    usual: ["audio", "model", "language"],
    modelKind: () => "transcript",
    summary: ({ audio }) => audio,
  },
  generate: {
    icon: [280, "M4 5h16v14H4zM4 16l5-5 4 4 2-2 5 5M15 9h.01"],
    about: "Makes speech, a picture or a video",
    seed: { make: "image", prompt: "{{ previous }}" },
    usual: ["prompt", "make", "model"],
    narrow({ make }) {
      const { unfit, formats } = choicesForMake(toText(make));
      return { usual: ["voice", "size", "seconds"], unfit, options: { format: formats } };
    },
    modelKind: ({ make }) => toText(make),
    summary: ({ prompt }) => prompt,
  },
  human: {
    icon: [350, "M12 4a4 4 0 1 0 0 8 4 4 0 0 0 0-8M4 21c1-8 15-8 16 0"],
    about: "Waits for a person's answer",
    seed: { prompt: "{{ previous }}" },
    usual: ["prompt", "form"],
    summary: ({ prompt }) => prompt,
  },
  receive: {
    icon: [350, "M12 3v11M7.5 9.5 12 14l4.5-4.5M4 15v5h16v-5"],
    about: "Waits for a signal from another system",
    seed: { signal: "ready" },
    usual: ["signal", "output", "timeout"],
    summary: ({ output }) => Object.keys(output?.properties ?? {}).join(", "),
  },
  tool: {
    icon: [235, "M9 3v5M15 3v5M6 8h12v4a6 6 0 0 1-12 0zM12 18v3"],
    about: "Calls one tool, without a model",
    seed: {},
    usual: ["tool", "with"],
    summary: ({ tool }) => tool,
  },
  code: {
    icon: [235, "m8 7-5 5 5 5M16 7l5 5-5 5"],
    about: "Runs your function",
    seed: {},
    usual: ["run", "with", "output"],
    summary: ({ run }) => {
      if (!run) return "";
      return run.module.endsWith("(inline)") ? "Inline function" : `${run.module}#${run.name}`;
    },
  },
  command: {
    icon: [235, "m5 7 5 5-5 5M13 17h6"],
    about: "Runs a program",
    seed: { command: ["node", "--version"] },
    usual: ["command", "stdin"],
    summary: ({ command }) => command.join(" "),
    runsCode: true,
  },
  transform: {
    icon: [195, "M4 8h15l-4-4M20 16H5l4 4"],
    about: "Builds a value from templates",
    seed: { value: "{{ previous }}" },
    usual: ["value"],
    summary: textOf,
  },
  map: {
    icon: [195, "m12 4 9 5-9 5-9-5zM3 14l9 5 9-5"],
    about: "Runs a node for each item of a list",
    seed: { over: "{{ previous }}", each: { type: "agent", prompt: "{{ item }}" } },
    usual: ["over", "max_items"],
    summary: ({ each }) => summaryOf(each),
  },
  graph: {
    icon: [195, "M9 3h6v5H9zM3 16h6v5H3zM15 16h6v5h-6zM12 8v4M6 16v-4h12v4"],
    about: "Runs another graph",
    seed: { file: "child.graph.yaml" },
    usual: ["file", "with"],
    summary: ({ graph }) => graph.description ?? "",
  },
  output: {
    icon: [150, "M6 21V4h13l-3 4.5 3 4.5H6"],
    about: "Gives the run's result",
    seed: {},
    usual: ["value"],
    summary: textOf,
    wires: "none",
  },
};

/** A file that is being edited may have anything under `type`. */
export const nodeTypeNamed = (name: unknown): NodeType<PlanNode> | undefined =>
  typeof name === "string" ? getOwn<NodeType<PlanNode>>(NODE_TYPES, name) : undefined;

export const summaryOf = (node: PlanNode): string =>
  node.description || (nodeTypeNamed(node.type)?.summary(node) ?? "");
