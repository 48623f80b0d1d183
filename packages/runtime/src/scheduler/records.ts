import type { ErrorInfo, Json, PlanNode } from "@graph/spec/plan";
import type { VisitRecord } from "../events.ts";

type Named<Name> = Extract<VisitRecord, { event: Name }>;

/** Failures that condemn what a model said. Replaying the same answers would only fail again. */
const VERDICTS = new Set(["invalid-output", "max-turns", "invalid-state", "expression-failed"]);

/** What has happened inside one visit, in order. */
export class Records {
  /** An attempt has failed since the last record, so no call is left in flight. */
  hasFailed = false;
  readonly #records = new Map<string, VisitRecord>();

  add(record: VisitRecord): void {
    this.hasFailed = false;
    this.#records.set(`${record.event} ${record.call}`, record);
  }

  get<Name extends VisitRecord["event"]>(event: Name, call: string): Named<Name> | undefined {
    return this.#records.get(`${event} ${call}`) as Named<Name> | undefined;
  }

  all(): VisitRecord[] {
    return [...this.#records.values()];
  }

  /** The finished tool calls, as `calls` shows them in `set`. */
  toolCalls(): Json {
    return this.all().flatMap((record) => {
      const outcome = record.event === "tool_call" && this.get("tool_result", record.call);
      if (!outcome) return [];
      const result = outcome.error ? { error: outcome.error.message } : (outcome.value ?? null);
      return { tool: record.tool, args: record.args, result };
    });
  }

  /** Before a failed visit runs again, forgets what must be done anew. Whatever stays is not repeated. */
  forget(type: PlanNode["type"], error: ErrorInfo, occasion: "retry" | "resume"): void {
    this.hasFailed = true;
    const records = this.all();
    const lastToolResult = records.findLastIndex(({ event }) => event === "tool_result");

    const isStale = (record: VisitRecord, position: number): boolean => {
      if (type === "human" || record.event === "model_error") return true;
      const answer = this.get("answer", record.call);
      if (record.event === "wait" && !answer) return true;
      if (type === "agent" || type === "gate") {
        // A conversation goes on from a call that failed. After a verdict, a resume keeps at least its tools' work.
        return VERDICTS.has(error.code) && (occasion === "retry" || position > lastToolResult);
      }
      if (record.event === "step") return false;
      if (answer?.value.choice === "reject") return occasion === "resume";
      if (record.event === "tool_result" && record.error) return true;
      // A retry does its calls again, except one that a person approved: that was leave to do it once.
      return occasion === "retry" && !answer;
    };
    for (const { event, call } of records.filter(isStale)) this.#records.delete(`${event} ${call}`);
  }
}
