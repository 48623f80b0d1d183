import { featuresOf, type GraphPlan, type PlanNode, pathsIn, successors } from "@graph/spec/plan";

/** The fields of a verdict, which never hold what was judged. */
const VERDICT: readonly unknown[] = ["choice", "reason"];

function outputsReading(graph: GraphPlan, agent: PlanNode, isThroughCode: boolean): PlanNode[] {
  const byId = new Map(graph.nodes.map((node) => [node.id, node]));
  /** The nodes whose results have the text, those that receive it, and the state fields that it is written to. */
  const [holders, receivers, fields] = [new Set<unknown>([agent.id]), new Set<string>(), new Set<unknown>()];
  const reads = (node: PlanNode, part: unknown): boolean =>
    pathsIn(part).some(([root, first, second]) => {
      if (root === "previous") return receivers.has(node.id) && !VERDICT.includes(first);
      if (root === "result") return holders.has(node.id) && !VERDICT.includes(first);
      if (root === "state") return fields.has(first);
      return (root === "results" || root === "received") && holders.has(first) && !VERDICT.includes(second);
    });
  const later = new Set([agent]);
  for (const node of later) for (const id of successors(node)) later.add(byId.get(id) as PlanNode);
  fields.add(featuresOf(agent).chat?.history);

  const outputs = new Set<PlanNode>();
  const found = (): number => holders.size + receivers.size + fields.size;
  for (let before = -1; before < found(); ) {
    before = found();
    for (const node of later) {
      const { end, chat, handler, program, writes = [] } = featuresOf(node);
      const isCode = Boolean(handler ?? program);
      // Another model's words are its own, even if it was shown the text.
      if (
        isCode
          ? isThroughCode && receivers.has(node.id)
          : !chat && !node.choices && reads(node, { ...node, when: null, set: null })
      )
        holders.add(node.id);
      if (end && end.fail === undefined && holders.has(node.id)) outputs.add(node);
      if (holders.has(node.id)) for (const field of writes) fields.add(field);
      for (const [field, value] of Object.entries(node.set ?? {})) if (reads(node, value)) fields.add(field);
      if (holders.has(node.id) || (node.when !== undefined && receivers.has(node.id)))
        for (const id of successors(node)) receivers.add(id);
    }
  }
  return [...outputs];
}

/** The outputs that give an agent's answer. With `isThroughCode`, only code hands it to them, and may give any other text. */
interface Carriers {
  outputs: readonly PlanNode[];
  isThroughCode: boolean;
}

const known = new WeakMap<PlanNode, Carriers>();

export function carriersOf(graph: GraphPlan, agent: PlanNode): Carriers {
  let carriers = known.get(agent);
  if (!carriers) {
    const direct = outputsReading(graph, agent, false);
    const isThroughCode = direct.length === 0;
    carriers = { outputs: isThroughCode ? outputsReading(graph, agent, true) : direct, isThroughCode };
    known.set(agent, carriers);
  }
  return carriers;
}
