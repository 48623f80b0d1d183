import type { ErrorInfo } from "@graph/spec/errors";
import type { Json } from "@graph/spec/json";
import type { CompiledNode } from "@graph/spec/plan";
import type { VisitRecord } from "../events.ts";

type Named<Name> = Extract<VisitRecord, { event: Name }>;

/** Failures that condemn what a model said. Replaying the same answers would only fail again. */
const VERDICTS = new Set(["invalid-output", "max-turns", "invalid-state", "expression-failed"]);

/** Which of a handler's conversations a record is part of. Empty for any other. */
const prefixOf = ({ call }: VisitRecord): string => /^(model|converse):[^/]*\//.exec(call)?.[0] ?? "";

// A conversation is only ever cut short. Its calls are known by their place, and each reply follows from all before it.

function afterTools(conversation: VisitRecord[]): VisitRecord[] {
  return conversation.slice(conversation.findLastIndex(({ event }) => event === "tool_result") + 1);
}

/** All that follows the last turn in which a person answered. */
function afterAnswers(conversation: VisitRecord[]): VisitRecord[] {
  const answered = conversation.findLastIndex(({ event }) => event === "answer");
  if (answered < 0) return conversation;
  const next = conversation.findIndex(({ event }, position) => position > answered && event === "model_call");
  return next < 0 ? [] : conversation.slice(next);
}

/** What has happened inside one visit, in order. */
export class Records {
  /** The tool calls that failed, and have yet to be made again. */
  #failed: Set<string> | undefined;
  readonly #records = new Map<string, VisitRecord>();

  add(record: VisitRecord): void {
    if (record.event === "tool_call") this.#failed?.delete(record.call);
    // A journal of version 1 may begin a conversation anew where `forget` has kept its first turns.
    if (record.event === "prompt" && record.call.endsWith("/0") && this.get("prompt", record.call))
      this.#delete(this.all().filter(({ call }) => call.startsWith(record.call.slice(0, -1))));
    this.#records.set(`${record.event} ${record.call}`, record);
  }

  get<Name extends VisitRecord["event"]>(event: Name, call: string): Named<Name> | undefined {
    return this.#records.get(`${event} ${call}`) as Named<Name> | undefined;
  }

  /** A call that is recorded and has not failed. It may have had its effect. */
  inFlight(call: string): Named<"tool_call"> | undefined {
    return this.#failed?.has(call) ? undefined : this.get("tool_call", call);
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

  /** The calls that were made inside steps which have finished. */
  callsOfSteps(): Set<string> {
    return new Set(this.all().flatMap((record) => (record.event === "step" && record.calls) || []));
  }

  /** The error of its last call, if that is one which fails a visit. A model hears of a tool's error, and goes on. */
  lastFailure({ features }: CompiledNode): ErrorInfo | undefined {
    const last = this.all().at(-1);
    if (last?.event === "model_error" && last.retryInMs === undefined) return last.error;
    return last?.event === "tool_result" && features.toolCall ? last.error : undefined;
  }

  /** Before a failed visit runs again, forgets what must be done anew. Whatever stays is not repeated. */
  forget({ features }: CompiledNode, error: ErrorInfo, occasion: "retry" | "resume"): void {
    for (const record of this.#records.values()) {
      if (!features.toolCall && !(record.event === "tool_result" && record.error)) continue;
      this.#failed ??= new Set();
      this.#failed.add(record.call);
    }
    const stale: VisitRecord[][] = [];
    const inSteps = this.callsOfSteps();
    for (const [prefix, all] of this.#byConversation()) {
      const records = all.filter(({ call }) => !inSteps.has(prefix.slice(0, -1) || call));
      stale.push(records.filter((record) => this.#isUnfinished(record)));
      if (features.mediaWork) continue;
      if (features.waits) stale.push(records);
      else if (features.isConversation) {
        // A conversation goes on from a call that failed. After a verdict, a resume keeps at least its tools' work.
        if (VERDICTS.has(error.code)) stale.push(occasion === "retry" ? records : afterTools(records));
      } else if (prefix === "") stale.push(records.filter((record) => this.#isRepeated(record, occasion)));
      else if (occasion === "retry") stale.push(afterAnswers(records));
      else if (error.conversation === prefix) stale.push(afterTools(records));
    }
    this.#delete(stale.flat());
  }

  #isUnfinished({ event, call }: VisitRecord): boolean {
    return event === "model_error" || (event === "wait" && !this.get("answer", call));
  }

  /** For a call that a node made itself. */
  #isRepeated(record: VisitRecord, occasion: "retry" | "resume"): boolean {
    const answer = this.get("answer", record.call);
    if (record.event === "step") return false;
    if (answer?.value.choice === "reject") return occasion === "resume";
    if (record.event === "tool_result" && record.error) return true;
    // A retry does its calls again, except one that a person approved: that was leave to do it once.
    return occasion === "retry" && !answer;
  }

  #byConversation(): Map<string, VisitRecord[]> {
    const groups = new Map<string, VisitRecord[]>();
    for (const record of this.#records.values()) {
      const group = groups.get(prefixOf(record));
      if (group) group.push(record);
      else groups.set(prefixOf(record), [record]);
    }
    return groups;
  }

  #delete(records: readonly VisitRecord[]): void {
    for (const { event, call } of records) this.#records.delete(`${event} ${call}`);
  }
}
