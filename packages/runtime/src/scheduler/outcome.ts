import type { ErrorInfo } from "@graph/spec/errors";
import { type CompiledNode, compileValue, type Edge, fitted, isOutput, ownCheckOf } from "@graph/spec/plan";
import { leadingTo } from "./leading-to.ts";
import { type Frame, type Outcome, Visit } from "./run.ts";

const MISFIT = `The output does not fit the graph's "output".`;
const STATE_MISFIT = `The state that the graph ends with does not fit its schema.`;

/** In a replay: how a schema's own check refused the output or the state, if it did. The replay may not have that check. */
function recordedMisfit({ run, prefix }: Frame, source: CompiledNode | undefined): Outcome | undefined {
  const node = source && prefix + source.plan.id;
  for (const event of run.recorded ?? []) {
    const error = event.event === "failure" || event.event === "run_end" ? event.error : undefined;
    if (
      error &&
      error.node === node &&
      [MISFIT, STATE_MISFIT].some((start) => error.message.startsWith(start))
    )
      return { status: "failed", error };
  }
  return undefined;
}

/** The output or the error of a frame that has nothing left to do. */
export function outcomeOf(frame: Frame): Outcome {
  const { nodes, outputs, checkOutput } = frame.graph;
  const failed = (code: string, message: string, node: CompiledNode | undefined): Outcome => {
    const error: ErrorInfo = node ? { code, message, node: frame.prefix + node.plan.id } : { code, message };
    return { status: "failed", error };
  };

  const { returns } = frame.graph.plan;
  if (returns !== undefined) {
    const scope = new Visit(0, nodes[0] as CompiledNode, frame, [], 0, () => {});
    return { status: "ok", output: compileValue(returns)(scope) };
  }
  const ran = (node: CompiledNode): boolean => frame.historyOf(node).given !== undefined;
  const source = outputs.length > 0 ? outputs.find(ran) : nodes.findLast(ran);
  if (!source && outputs.length > 0) {
    const passed = outputs.find(
      (node) => frame.resultOf(node) !== undefined && node.features.end?.fail === undefined,
    );
    const cause = passed
      ? { node: passed, description: `the "when" of "${passed.plan.id}" did not hold` }
      : deadEnd(frame);
    return failed(
      "no-output",
      `No output node ran${cause ? `: ${cause.description}` : ""}. Lead each branch to one.`,
      cause?.node,
    );
  }

  const broken = ownCheckOf(frame.graph.plan.state)?.(frame.state.readAll()).problems ?? [];
  if (broken.length > 0) return failed("invalid-state", `${STATE_MISFIT} ${broken.join(" ")}`, source);

  const output = (source && frame.historyOf(source).given) ?? null;
  const { value, problems } = checkOutput?.(output) ?? { value: output, problems: [] };
  if (problems.length === 0) return recordedMisfit(frame, source) ?? { status: "ok", output: value };
  if (source && frame.historyOf(source).isMadeUp)
    return { status: "ok", output: fitted(frame.graph.plan.output ?? {}, output, "output") };
  return failed("invalid-output", `${MISFIT} ${problems.join(" ")}`, source);
}

/** A node that could have led to an output, and went another way. */
function deadEnd(frame: Frame): { node: CompiledNode; description: string } | undefined {
  const { nodes, plan } = frame.graph;
  const leadsOut = leadingTo(plan, isOutput);
  for (const node of nodes.toReversed()) {
    const { finished, exit } = frame.historyOf(node);
    if (finished === 0 || !leadsOut.has(node.plan.id)) continue;
    let taken: Edge[] = node.next;
    let what = node.choices ? "was skipped, so it took no branch" : "ended its branch";
    if (taken[0]) what = `went on to "${taken[0].to.plan.id}", which leads to none`;
    if (exit === false) [taken, what] = [node.onFailure, "failed, and its failure route leads to none"];
    else if (exit !== undefined)
      [taken, what] = [node.choices?.get(exit) ?? [], `chose "${exit}", which leads to none`];
    if (!taken.some(({ to }) => leadsOut.has(to.plan.id)))
      return { node, description: `"${node.plan.id}" ${what}` };
  }
  return undefined;
}
