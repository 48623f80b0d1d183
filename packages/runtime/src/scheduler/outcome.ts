import type { ErrorInfo } from "@graph/spec/errors";
import { compileValue, isOutput, successors } from "@graph/spec/plan";
import type { CompiledNode, Edge } from "./compile.ts";
import type { Frame, Outcome } from "./frame.ts";
import { Visit } from "./visit.ts";

/** What a frame with nothing left to do has come to. */
export function outcomeOf(frame: Frame): Outcome {
  const { nodes, checkOutput } = frame.graph;
  const failed = (code: string, message: string, node: CompiledNode | undefined): Outcome => {
    const error: ErrorInfo = node ? { code, message, node: frame.prefix + node.plan.id } : { code, message };
    return { status: "failed", error };
  };

  const stuck = frame.mailroom.stuck();
  if (stuck) {
    const { id } = stuck.node.plan;
    const silent = nodes.filter((node) => !stuck.heard.has(node) && successors(node.plan).includes(id));
    const names = silent.map(({ plan }) => `"${plan.id}"`).join(", ") || "the start";
    return failed(
      "stuck-join",
      `"${id}" has join: all, and nothing came from ${names}. Without "join", it waits only for branches that were taken.`,
      stuck.node,
    );
  }

  const { returns } = frame.graph.plan;
  if (returns !== undefined) {
    const scope = new Visit(0, nodes[0] as CompiledNode, frame, [], 0);
    return { status: "ok", output: compileValue(returns)(scope) };
  }
  const ran = (node: CompiledNode): boolean => frame.resultOf(node) !== undefined;
  const outputs = nodes.filter(({ plan }) => isOutput(plan));
  const source = outputs.length > 0 ? outputs.find(ran) : nodes.findLast(ran);
  if (!source && outputs.length > 0) {
    const turn = wrongTurn(frame, outputs);
    return failed(
      "no-output",
      `No output node ran${turn ? `: ${turn.description}` : ""}. Lead each branch to one.`,
      turn?.node,
    );
  }

  const output = frame.resultOf(source) ?? null;
  const { value, problems } = checkOutput?.(output) ?? { value: output, problems: [] };
  if (problems.length === 0) return { status: "ok", output: value };
  return failed(
    "invalid-output",
    `The output does not fit the graph's "output". ${problems.join(" ")}`,
    source,
  );
}

/** A node that could have led to an output, and went another way. */
function wrongTurn(
  frame: Frame,
  outputs: CompiledNode[],
): { node: CompiledNode; description: string } | undefined {
  const { nodes, byId } = frame.graph;
  const senders = new Map(nodes.map((node): [CompiledNode | undefined, CompiledNode[]] => [node, []]));
  for (const node of nodes) for (const id of successors(node.plan)) senders.get(byId.get(id))?.push(node);
  const leadsOut = new Set(outputs);
  for (const node of leadsOut) for (const sender of senders.get(node) ?? []) leadsOut.add(sender);

  for (const node of nodes.toReversed()) {
    const { finished, exit } = frame.tally(node);
    if (finished === 0 || !leadsOut.has(node)) continue;
    let taken: Edge[] = node.next;
    let what = node.choices ? "was skipped, so it took no branch" : "ended its branch";
    if (exit === false) [taken, what] = [node.onFailure, "failed, and its failure route leads to none"];
    else if (exit !== undefined)
      [taken, what] = [node.choices?.get(exit) ?? [], `chose "${exit}", which leads to none`];
    if (!taken.some(({ to }) => leadsOut.has(to))) return { node, description: `"${node.plan.id}" ${what}` };
  }
  return undefined;
}
