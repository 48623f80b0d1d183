import { GraphError } from "@graph/spec/errors";
import { type CompiledNode, featuresOf, updatableBy, writesOfTool } from "@graph/spec/plan";
import type { Change } from "../events.ts";
import type { Job, Work } from "../jobs/job.ts";
import type { Visit } from "../scheduler/run.ts";
import type { State } from "../scheduler/state.ts";

// A call's writes are stored with its result, and join those of its visit when that finishes. So a resume finds them
// there, and a retry that makes the call again has forgotten them.

const isReplaced = ({ frame }: Visit, field: string): boolean =>
  frame.graph.plan.state.some(({ name, reduce }) => name === field && reduce === "replace");

/**
 * The writes of a visit's finished calls. Those that add to a field are in the order of the calls, whichever ended
 * first. Those that replace one are in the order in which they ran, since each saw the last.
 */
function writesOfCalls(visit: Visit): Change[] {
  const { records } = visit;
  const inOrderOf = (event: "tool_call" | "tool_result"): Change[] =>
    records
      .all()
      .flatMap((record) => (record.event === event && records.get("tool_result", record.call)?.writes) || []);
  return [
    ...inOrderOf("tool_call").filter(([field]) => !isReplaced(visit, field)),
    ...inOrderOf("tool_result").filter(([field]) => isReplaced(visit, field)),
  ];
}

/** By job: the state with the writes of these calls. It is kept, or each call would cost more than the last. */
const previews = new WeakMap<Job, { state: State; calls: Set<string> }>();

/** The state with the writes of the visit's finished calls. */
export function stateAfterCalls(job: Job): State {
  const { frame, records } = job.visit;
  let preview = previews.get(job);
  if (!preview) {
    const calls = records.all().flatMap(({ event, call }) => (event === "tool_result" ? call : []));
    preview = { state: frame.state.preview(writesOfCalls(job.visit)), calls: new Set(calls) };
    previews.set(job, preview);
  }
  return preview.state;
}

/** Shows later calls the writes of one whose result is recorded. */
export function showWrites(job: Job, call: string, writes: readonly Change[]): void {
  const preview = previews.get(job);
  if (preview && !preview.calls.has(call)) preview.state.write(writes);
}

/** Has a node's work end with the writes of its calls, ahead of its own. */
export function withToolWrites(work: Work, { plan, graph }: CompiledNode): Work {
  const { tools = [], handler } = featuresOf(plan);
  const callable = handler ? Object.keys(graph.plan.tools) : tools;
  if (callable.every((name) => writesOfTool(graph.plan, name).length === 0)) return work;
  return async (job) => {
    const value = await work(job);
    const writes = writesOfCalls(job.visit);
    if (writes.length > 0) job.writes = [...writes, ...(job.writes ?? [])];
    return value;
  };
}

/** A handler may call any tool of its graph, but the proof of races knows only what its node declares. */
export function refuseUndeclaredWrites({ node, frame }: Visit, tool: string): void {
  const { plan } = frame.graph;
  const stray = writesOfTool(plan, tool).find((field) => !updatableBy(plan, node.plan).includes(field));
  if (stray === undefined) return;
  throw new GraphError(
    "invalid-state",
    `The tool "${tool}" updates "${stray}", which is not in the node's "writes". Add it there.`,
  );
}

const lastReplacing = new WeakMap<Job, Promise<unknown>>();

/** Calls that may replace a field run one at a time, or two would start from the same value and one be lost. */
export function inWritingOrder<T>(job: Job, tool: string, call: () => Promise<T>): Promise<T> {
  const { visit } = job;
  if (!writesOfTool(visit.frame.graph.plan, tool).some((field) => isReplaced(visit, field))) return call();
  return job.busy(() => {
    const next = (): Promise<T> => (job.isLive ? call() : Promise.reject(job.stopped()));
    const made = (lastReplacing.get(job) ?? Promise.resolve()).then(next, next);
    lastReplacing.set(job, made);
    return made;
  });
}
