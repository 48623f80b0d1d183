import { GraphError } from "@graph/spec/errors";
import { isList, isObject, type JsonObject } from "@graph/spec/json";
import type { ReportedRun } from "../reporting.ts";
import { FORMAT_NAME } from "./graph.ts";
import { plain } from "./python/values.ts";
import { errorText, recalledBy, stateAfter } from "./state.ts";
import { Trace } from "./trace.ts";

/** graph_looper's result, with our `id`, `status` and `visits`. */
export function report(run: ReportedRun, kind: "json" | "trace"): object {
  const { plan, result, events, hasTraceFile } = run;
  if (plan.format !== FORMAT_NAME)
    throw new GraphError(
      "invalid-call",
      `"${plan.name}" is not a graph_looper file, so it has no such report.`,
    );
  const { id, status, ok, output, error } = result;
  const trace = new Trace(plan, events);
  const usage = [...trace.usage.values()];
  const total = (side: "input" | "output"): number => usage.reduce((sum, each) => sum + each[side], 0);
  return {
    graph: plan.name,
    task: trace.task,
    ok,
    final_node: trace.finalNode(),
    output: output ?? "",
    steps: trace.steps,
    seconds: trace.seconds,
    tokens: { input: total("input"), output: total("output") },
    usage_by_node: Object.fromEntries(trace.usage),
    results: Object.fromEntries(trace.results),
    state: plain(stateAfter(recalledBy(events)?.state, run)),
    ...((status === "failed" || status === "cancelled") && { error: errorText(error) }),
    ...((kind === "trace" || !hasTraceFile) && { trace: trace.events }),
    id,
    status,
    visits: Object.fromEntries(trace.visits),
  };
}

/** The path taken in a trace of this shape, whichever program wrote it. */
export function diagramEvents({ trace }: JsonObject): JsonObject[] | undefined {
  if (!isList(trace)) return undefined;
  const tasks = new Map<unknown, number>();
  return trace.filter(isObject).flatMap(({ kind, node, label, ok }, position): JsonObject[] => {
    if (kind === "run_start") return [{ event: kind }];
    if (kind === "run_end") return [{ event: kind, status: ok ? "ok" : "failed" }];
    if (typeof node !== "string") return [];
    if (kind === "node_start") tasks.set(node, position);
    const visit = { node, task: tasks.get(node) ?? 0 };
    if (kind === "node_end")
      return [{ event: "done", ...visit, route: typeof label === "string" ? [label] : [] }];
    return kind === "node_start" ? [{ event: "start", ...visit }] : [];
  });
}
