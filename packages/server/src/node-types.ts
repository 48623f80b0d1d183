import { byNodeType, type CodeNode, type PlanNode } from "@graph/spec/plan";

/** What the server needs to know about a node, besides its `featuresOf`. */
export interface NodePolicy {
  /**
   * Something that it does which only the folder's owner may ask for, with the templates that make two such nodes the
   * same. Null if it only moves values about and calls models. Its modules, tools and attachments are judged apart.
   */
  privilege: { does: string; settings: unknown[] } | null;
  /** Its result is exactly the text that its model writes, so a chat can stream that text as the answer. */
  isModelText?: boolean;
}

const HARMLESS: NodePolicy = { privilege: null };

export const policyOf: (node: PlanNode) => NodePolicy = byNodeType<NodePolicy>({
  agent: (node) => ({ privilege: null, isModelText: !node.output && hasOneReply(node) }),
  gate: () => HARMLESS,
  human: () => HARMLESS,
  code: (node) => ({ privilege: null, isModelText: isImportedTextAgent(node) }),
  command: ({ command, stdin, cwd, env }) => ({
    privilege: { does: "runs a command", settings: [command, stdin, cwd, env] },
  }),
  tool: () => HARMLESS,
  transform: () => HARMLESS,
  map: () => HARMLESS,
  graph: () => HARMLESS,
  output: () => HARMLESS,
});

/** With tools, a reply may turn out to be the lead-in to a call. With fallbacks, another model may start afresh. */
function hasOneReply({ tools, fallbackModels }: { tools: string[]; fallbackModels?: string[] }): boolean {
  return tools.length === 0 && !fallbackModels?.length;
}

function isImportedTextAgent({ calls, builtIn }: CodeNode): boolean {
  if (!calls || !builtIn) return false;
  const { actsAs, config, isImplicit } = builtIn;
  const isChecked = Boolean(config.schema) || config.regex !== undefined;
  return (actsAs === "agent" || actsAs === "resident") && !isImplicit && !isChecked && hasOneReply(calls);
}
