import { explainToCaller } from "@graph/http";
import type { Json, JsonObject, JsonSchema, RunResult } from "@graph/runtime";
import { isObject } from "@graph/spec/json";
import type { CallToolResult } from "@modelcontextprotocol/server";
import { questionOf } from "./forms.ts";

type HowToAnswer = ((result: RunResult) => string) | undefined;

/** A run as a call leaves it. */
export interface Standing {
  result: RunResult;
  /** Whether `get_run` would show this client a form. */
  asksAgain: boolean;
}

export const fetchAdvice = (id: string): string =>
  `call get_run with ${JSON.stringify({ id })} for the result. Calling this graph again would start another run.`;

const MOST_LISTED = 10;

const textResult = (text: string, { id, status }: RunResult): CallToolResult => ({
  content: [{ type: "text", text }],
  _meta: { "graph/run": { id, status } },
});

/**
 * A run that has not succeeded is reported as an error: a caller must not take it for an output, whose schema it cannot
 * fit.
 */
export function graphResult(
  standing: Standing,
  hasSchema: boolean,
  howToAnswer: HowToAnswer,
): CallToolResult {
  const { result } = standing;
  if (!result.ok) return { ...textResult(explain(standing, howToAnswer), result), isError: true };
  const output: Json = result.output;
  return {
    ...textResult(typeof output === "string" && !hasSchema ? output : JSON.stringify(output), result),
    ...((hasSchema || isObject(output)) && { structuredContent: output }),
  };
}

export const STATUS_SCHEMA: JsonSchema = {
  type: "object",
  properties: {
    id: { type: "string" },
    status: { type: "string", enum: ["running", "paused", "ok", "failed", "cancelled"] },
    output: { description: "The graph's output, once the status is ok." },
    message: { type: "string", description: "Why there is no output, and what to do." },
  },
  required: ["id", "status"],
};

export function statusResult(standing: Standing, howToAnswer: HowToAnswer): CallToolResult {
  const { result } = standing;
  const { id, status, ok, output } = result;
  const report: JsonObject = {
    id,
    status,
    ...(ok ? { output } : { message: explain(standing, howToAnswer) }),
  };
  return { ...textResult(JSON.stringify(report), result), structuredContent: report };
}

function explain({ result, asksAgain }: Standing, howToAnswer: HowToAnswer): string {
  const { id, status, error, waiting, receiving: [receiver] = [], wakeAt } = result;
  const fetch = fetchAdvice(id);
  if (status === "cancelled") return `Run ${id} was cancelled.`;
  if (status === "failed" && error) return explainToCaller(id, error);
  if (status === "running" && waiting.length === 0) return `Run ${id} is still running. You can ${fetch}`;
  if (waiting.length === 0 && receiver)
    return `Run ${id} waits for the signal "${receiver.signal}" from another system. Later, ${fetch}`;
  if (waiting.length === 0)
    return `Run ${id} is delayed until ${new Date(wakeAt ?? Date.now()).toISOString()}. Then ${fetch}`;

  const questions = waiting.slice(0, MOST_LISTED).map(questionOf);
  return [
    `Run ${id} ${status === "paused" ? "is paused until a person answers" : "is still running, and has a question for a person"}. You must not answer for them: pass this on.`,
    howToAnswer?.(result).trim() ??
      [...questions, "Whoever runs this server can answer, by resuming the run."].join("\n\n"),
    `Once they have, ${fetch}`,
    ...(asksAgain ? ["If they would rather answer here, get_run asks them."] : []),
  ].join("\n\n");
}
