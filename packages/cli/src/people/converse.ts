import type { RunResult, Runtime, Wait } from "@graph/runtime";
import { hasCode } from "../errors.ts";
import type { JsonFlag } from "../flags.ts";
import { note } from "../print/streams.ts";
import type { Hooks } from "../running/drive.ts";
import { ask } from "./ask.ts";

const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** A program that reads JSON expects exit code 3, even when it was started from a terminal. */
export function canAsk({ json }: JsonFlag): boolean {
  return !json && process.stderr.isTTY && process.stdin.isTTY && process.stdin.readable;
}

/** Asks a paused run's first question, and resumes it. Undefined if the person leaves it paused. */
export async function converse(
  runtime: Runtime,
  paused: RunResult,
  hooks: Hooks,
): Promise<RunResult | undefined> {
  const { id, waiting, wakeAt = Infinity } = paused;
  const wait = waiting[0] as Wait;
  const due = AbortSignal.timeout(Math.min(Math.max(wakeAt - Date.now(), 0), LONGEST_TIMER_MS));
  const answer = hooks.signal.aborted ? undefined : await ask(wait, AbortSignal.any([hooks.signal, due]));
  if (hooks.signal.aborted) return runtime.cancel(id, hooks);
  if (!answer && !due.aborted) return undefined;
  try {
    return await runtime.resume(id, { ...hooks, answers: answer ? { [wait.id]: answer } : {} });
  } catch (error) {
    if (!hasCode(error, "invalid-answer", "already-answered", "wait-closed")) throw error;
    note(error.message, "red");
    return runtime.get(id);
  }
}
