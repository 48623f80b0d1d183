import type { Listener, RunResult, Runtime, Wait } from "@graph/runtime";
import { hasCode } from "../errors.ts";
import type { JsonFlag } from "../flags.ts";
import { note } from "../print/streams.ts";
import { ask } from "./ask.ts";

export interface Hooks {
  signal: AbortSignal;
  onEvent: Listener;
}

/** A program that reads JSON expects exit code 3, even when it was started from a terminal. */
export function canAsk({ json }: JsonFlag): boolean {
  return !json && process.stderr.isTTY && process.stdin.isTTY && process.stdin.readable;
}

/** Asks a paused run's first question, and resumes it. Undefined if the person leaves it paused. */
export async function converse(
  runtime: Runtime,
  { id, waiting }: RunResult,
  hooks: Hooks,
): Promise<RunResult | undefined> {
  const wait = waiting[0] as Wait;
  const asking = new AbortController();
  const host = runtime.host({
    accepts: (run) => run.id === id,
    keepAlive: false,
    onWarning: (message) => note(message, "yellow"),
    onEvent(event, run) {
      asking.abort();
      hooks.onEvent(event, run);
    },
  });
  const signal = AbortSignal.any([hooks.signal, asking.signal]);
  try {
    // The question is withdrawn when its time is up, or somebody answers it elsewhere.
    const journal = await runtime.events(id);
    const after = journal.findLastIndex(({ event }) => event === "run_pause") + 1;
    const withdraw = (): void => asking.abort();
    host.follow(id, { after, until: "end", signal }).next().then(withdraw, withdraw);
    const answer = signal.aborted ? undefined : await ask(wait, signal);
    if (!answer) return signal.aborted ? await host.wait(id, { signal: hooks.signal }) : undefined;
    await host.close();
    withdraw();
    return await runtime.resume(id, { ...hooks, answers: { [wait.id]: answer } });
  } catch (error) {
    if (hooks.signal.aborted) return await runtime.cancel(id, hooks);
    if (!hasCode(error, "invalid-answer", "already-answered", "wait-closed")) throw error;
    note(error.message, "red");
    return await runtime.get(id);
  } finally {
    asking.abort();
    await host.close();
  }
}
