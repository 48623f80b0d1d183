import type { RunEvent, RunResult } from "@graph/runtime";
import type { ScriptedRun } from "@graph/runtime/internal/evaluations";
import type { ErrorInfo } from "@graph/spec/errors";
import type { Subject } from "./subject.ts";

type Waiting = Extract<RunEvent, { event: "wait" | "receiving" }>;

function adviceFor(event: Waiting, node: string): string {
  const add = (key: string, value: string): string =>
    `Add it to the evaluation, as in ${key}: { ${node}: ${value} }.`;
  if (event.event === "receiving")
    return `"${node}" waits for the signal "${event.signal}", and nothing gives its data. ${add("mock", "{ … }")}`;
  if (event.kind === "pause")
    return `"${node}" pauses, and nothing lets it go on. ${add("pauses", "continue")}`;
  const what = event.kind === "approval" ? `asks leave to call "${event.tool}"` : "asks a person";
  return `"${node}" ${what}, and nothing gives the answer. ${add("answers", event.choices.join(" or ") || "{ … }")}`;
}

/** The error of a run that stopped at a wait which its script does not answer, or that went on by that wait's timeout. */
export function unansweredIn(
  { events, people }: ScriptedRun,
  result: RunResult,
  { names }: Subject,
): ErrorInfo | undefined {
  const open = new Map<number, Waiting>();
  let left: Waiting | undefined;
  for (const event of events) {
    if (event.event === "wait" && !people.hasReplyFor(event)) open.set(event.task, event);
    else if (event.event === "receiving") open.set(event.task, event);
    else if (event.event === "wake") left ??= open.get(event.task);
    else if (event.event === "result" || event.event === "failure" || event.event === "aborted")
      open.delete(event.task);
  }
  if (result.status === "paused") left ??= open.values().next().value;
  return left && { code: "unscripted-wait", message: adviceFor(left, names.generalPath(left.node)) };
}
