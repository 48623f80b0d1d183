import { byNodeType, type PlanNode } from "@graph/spec/plan";

/** What the server needs to know about a node, besides its `featuresOf`. */
export interface NodePolicy {
  /**
   * Something that it does which only the folder's owner may ask for, with the templates that make two such nodes the
   * same. Null if it only moves values about and calls models. Its modules, tools and attachments are judged apart.
   */
  privilege: { does: string; settings: unknown[] } | null;
}

const HARMLESS: NodePolicy = { privilege: null };

export const policyOf: (node: PlanNode) => NodePolicy = byNodeType<NodePolicy>({
  agent: () => HARMLESS,
  gate: () => HARMLESS,
  transcribe: () => HARMLESS,
  generate: () => HARMLESS,
  human: () => HARMLESS,
  receive: () => HARMLESS,
  code: () => HARMLESS,
  command: ({ command, stdin, cwd, env }) => ({
    privilege: { does: "runs a command", settings: [command, stdin, cwd, env] },
  }),
  tool: () => HARMLESS,
  transform: () => HARMLESS,
  map: () => HARMLESS,
  graph: () => HARMLESS,
  output: () => HARMLESS,
});
