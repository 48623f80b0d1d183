import type { JournalEvent } from "@graph/runtime";
import { summarizeJournal } from "@graph/runtime/internal/evaluations";
import type { Exchange, RowResult } from "../types.ts";
import type { Played } from "./play.ts";
import { addCosts } from "./tally.ts";

/** What a run would take with no cache. Its journal has the times, since a cached call takes its time on the run's clock. */
export function fullUsageOf(
  events: readonly JournalEvent[],
  byNode: Played["byNode"],
): Pick<RowResult, "fullCost" | "latencyMs" | "nodes"> {
  const nodes = new Map(Array.from(byNode, ([node, used]) => [node, { ...used, ms: 0 }]));
  const started = new Map<number, number>();
  let pausedMs = 0;
  for (const [position, event] of events.entries()) {
    if (event.event === "run_resume") pausedMs += event.at - (events[position - 1]?.at ?? event.at);
    if (!("task" in event) || event.node.includes("/")) continue;
    const [at, since] = [event.at - pausedMs, started.get(event.task)];
    if (event.event === "start") started.set(event.task, at);
    else if (since !== undefined && ["result", "failure", "aborted"].includes(event.event)) {
      const { cost = 0, calls = 0, ms = 0 } = nodes.get(event.node) ?? {};
      nodes.set(event.node, { cost, calls, ms: ms + at - since });
      started.delete(event.task);
    }
  }
  return {
    fullCost: [...byNode.values()].map(({ cost }) => cost).reduce(addCosts, 0),
    latencyMs: summarizeJournal(events).workedMs,
    nodes: Object.fromEntries(nodes),
  };
}

/** What each visit to an agent or a gate was first asked, and its result or else null. Scripted ones are left out. */
export function exchangesIn(events: readonly JournalEvent[]): Exchange[] {
  const prompts = new Map<number, string>();
  return events.flatMap((event) => {
    if (event.event === "prompt" && event.call === "0") prompts.set(event.task, event.text);
    else if (event.event === "model_reply" && event.scripted !== undefined) prompts.delete(event.task);
    if (event.event !== "result" && event.event !== "failure") return [];
    const prompt = prompts.get(event.task);
    if (prompt === undefined) return [];
    const answer = event.event === "result" ? event.value : null;
    return { node: event.node.replace(/\/\d+(?=\/|$)/g, "/each"), prompt, answer };
  });
}
