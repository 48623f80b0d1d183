import type { Format, JournalEvent, JsonObject, Plan, RunResult } from "@graph/runtime";

export interface ReportedRun {
  plan: Plan;
  result: RunResult;
  events: readonly JournalEvent[];
  hasTraceFile?: boolean;
}

/** A format that can show a run as its original tool did. The command line uses this, and the runtime does not. */
export interface ReportingFormat<Checked = unknown> extends Format<Checked> {
  /** What `--json` prints and `--trace` writes, in place of the result. It may be a promise. */
  report?(run: ReportedRun, kind: "json" | "trace"): unknown;
  /** The events that a diagram needs, from a trace that `report` wrote. Undefined if it is not one. */
  readTrace?(trace: JsonObject): Promise<readonly JsonObject[] | undefined>;
}
