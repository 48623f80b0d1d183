import { GraphError } from "@graph/spec/errors";
import { getMember, isObject, type Json, toJson } from "@graph/spec/json";
import type { CompiledNode, Edge } from "@graph/spec/plan";
import type { Job, Work } from "../jobs/job.ts";
import type { Frame, Visit } from "../scheduler/run.ts";
import { behaviourOf } from "./index.ts";
import { standIn } from "./scripted.ts";

/** What a placeholder can cause, as an answer that misses a `pattern`, or as a file's name. */
const OF_PLACEHOLDERS = new Set(["invalid-output", "no-choice"]);
const OF_READING_THEM = new Set(["invalid-attachment", "missing-file"]);

/** Does a visit's work in a dry run, and goes on where only a placeholder stands in the way. */
export async function dryResult(job: Job, work: Work): Promise<Json> {
  const { visit, services } = job;
  const { plan, features } = visit.node;
  if (features.waits || services.mock?.answerAt(visit, 0)) return work(job);
  const isMadeUp = (): boolean =>
    behaviourOf(plan).hasEffects === true || visit.recordsIfAny !== undefined || visit.madeUpReads > 0;
  let result: Json;
  try {
    result = await work(job);
  } catch (error) {
    const code = GraphError.is(error) ? error.code : "";
    if (!(OF_PLACEHOLDERS.has(code) ? isMadeUp() : OF_READING_THEM.has(code) && visit.madeUpReads > 0))
      throw error;
    const value = standIn(job);
    result = toJson(plan.choices && typeof value === "string" ? { choice: value } : value, "The answer");
  }
  if (!isMadeUp()) return result;
  job.isMadeUp = true;
  return plan.choices ? steered(visit, result) : result;
}

/** A made-up choice gives way to another if it is bound to fail the run. */
function steered({ node, frame }: Visit, result: Json): Json {
  const failing = boundToFail(frame);
  const isSafe = (edges: readonly Edge[] = []): boolean => !edges.some(({ to }) => failing.has(to));
  if (!isObject(result) || isSafe(node.choices?.get(getMember(result, "choice") as string))) return result;
  const [choice] = [...(node.choices ?? [])].find(([, edges]) => isSafe(edges)) ?? [];
  if (choice === undefined) return result;
  const reason = "A dry run avoids a choice that must fail.";
  return Object.freeze({ ...result, choice, ...("reason" in result && { reason }) });
}

/** The nodes from which the run must come to a `fail`, or to a node that has no visits left. */
function boundToFail(frame: Frame): Set<CompiledNode> {
  const { nodes } = frame.graph;
  const isSpent = (node: CompiledNode): boolean =>
    !node.when && frame.historyOf(node).started >= (node.plan.maxVisits ?? Infinity);
  const waysOn = (node: CompiledNode): Edge[][] => {
    const { choices, next, plan } = node;
    if (!isSpent(node)) return choices ? [...choices.values()] : [next];
    return plan.onExhausted === undefined ? [] : [choices?.get(plan.onExhausted) ?? []];
  };
  const failing = new Set(nodes.filter(({ plan }) => "fail" in plan && plan.when === undefined));
  const leadsThere = (edges: readonly Edge[]): boolean => edges.some(({ to }) => failing.has(to));
  for (let known = -1; known < failing.size; ) {
    known = failing.size;
    // A `reset` gives back the visits that are counted as spent here.
    for (const node of nodes.toReversed())
      if (node.resets.length === 0 && waysOn(node).every(leadsThere)) failing.add(node);
  }
  return failing;
}
