import { roundAmount } from "@graph/spec/plan";
import type { JournalEvent, ModelCallEvent, RunStartEvent } from "../events.ts";
import type { NewRun, StoredRun, UsageEntry } from "../extensions/store.ts";
import { WorkClock } from "../scheduler/work-clock.ts";

type Origin = Pick<NewRun, "mode" | "file" | "forkOf" | "fromThread">;

export function originOf({ dryRun, mock, file, forkOf, thread }: RunStartEvent): Origin {
  return { mode: dryRun ? "dry" : mock ? "mock" : "real", file, forkOf, fromThread: thread };
}

/** The last one, since writing a date takes a twentieth of a model call's time in the engine. */
let lastDay = { number: Number.NaN, text: "" };

export function dayOf(at: number): string {
  const number = Math.floor(at / 86_400_000);
  if (number !== lastDay.number) lastDay = { number, text: new Date(at).toISOString().slice(0, 10) };
  return lastDay.text;
}

/** What a model call that ends with `event` has used. `sent` keeps the calls in flight from one event to the next. */
export function usageOf(event: JournalEvent, sent: Map<string, ModelCallEvent>): UsageEntry | undefined {
  if (event.event === "model_call") sent.set(`${event.task} ${event.call}`, event);
  if (event.event !== "model_reply" && event.event !== "model_error") return undefined;
  const key = `${event.task} ${event.call}`;
  const call = sent.get(key);
  sent.delete(key);
  // A fork has its original's replies, with neither their calls nor their usage.
  if ("turnedAway" in event || event.cached || !(call || event.usage)) return undefined;
  const { inputTokens = event.inputTokens ?? 0, outputTokens = 0 } = event.usage ?? {};
  const [day, model] = [call?.share?.day ?? dayOf((call ?? event).at), call?.sentTo ?? event.model];
  const unpricedCalls = Number(event.cost === null);
  const calls = event.isResend ? 0 : 1;
  // As in the run's own meter.
  const rest = roundAmount(Math.max((call?.reserved.cost ?? 0) - (event.cost ?? 0), 0));
  const unreported = event.usage && event.cost !== null ? (event.doubt ?? 0) : rest;
  return { day, model, calls, unpricedCalls, inputTokens, outputTokens, cost: event.cost ?? 0, unreported };
}

/** What a store keeps beside a journal. Its migration gives this to the runs that were stored without it. */
export function summarizeJournal(
  journal: Iterable<JournalEvent>,
): Origin & Pick<StoredRun, "waitingSince" | "cost" | "workedMs" | "modelCalls"> & { usage: UsageEntry[] } {
  let origin: Origin = { mode: "real" };
  // A wait whose work was stopped stays in here, which costs a reader of the inbox one needless look.
  const waits = new Map<string, number>();
  const [sent, usage] = [new Map<string, ModelCallEvent>(), [] as UsageEntry[]];
  const worked = new WorkClock();
  let modelCalls = 0;
  for (const event of journal) {
    worked.hear(event);
    if (event.event === "model_call" && !event.isResend) modelCalls++;
    else if (event.event === "model_error" && event.turnedAway && !event.isResend) modelCalls--;
    else if ("cached" in event) modelCalls--;
    if (event.event === "run_start") origin = originOf(event);
    else if (event.event === "wait" && !waits.has(event.id)) waits.set(event.id, event.at);
    else if (event.event === "answer") waits.delete(event.id);
    const used = usageOf(event, sent);
    if (used) usage.push(used);
  }
  const isPriced = usage.every(({ unpricedCalls }) => unpricedCalls === 0);
  const cost = isPriced ? usage.reduce((sum, used) => roundAmount(sum + used.cost), 0) : null;
  return {
    ...origin,
    waitingSince: waits.values().next().value,
    cost,
    workedMs: worked.ms,
    modelCalls,
    usage: origin.mode === "real" ? usage : [],
  };
}
