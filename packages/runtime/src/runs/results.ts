import { type ErrorInfo, GraphError, messageOf } from "@graph/spec/errors";
import { type Json, setOwn } from "@graph/spec/json";
import { isOutput, type Plan } from "@graph/spec/plan";
import type { JournalEvent, Receiver, RunStartEvent, RunStatus, Wait } from "../events.ts";
import { mutableCopy } from "../mutable-copy.ts";
import { asResult, type RunResult, resultOf, waitOf } from "../result.ts";
import { startOf } from "../scheduler/replay.ts";
import { UsageMeter } from "../scheduler/usage.ts";
import { restoreEvents } from "../stores/reading.ts";
import type { Engine } from "./engine.ts";
import type { DriveOptions } from "./options.ts";
import { findRun, openRun, planOf, type ReplayedRun } from "./reading.ts";

/** A replay needs the graph's schedule and its reducers as they were, and these say that it did not get them. */
const OF_CODE =
  /^(missing-(file|package|env|handler)|invalid-module|unsupported|unknown-format|corrupt-journal|replay-diverged)$/;

/** The run, or why it cannot be replayed here. */
export async function tryToOpen(
  engine: Engine,
  id: string,
  resuming?: DriveOptions,
  length?: number,
): Promise<ReplayedRun | GraphError> {
  try {
    return await openRun(engine, id, resuming, length);
  } catch (error) {
    if (GraphError.is(error) && OF_CODE.test(error.code)) return error;
    throw error;
  }
}

/** The run as it is, or as it was after `length` events. It needs none of the graph's code. */
export async function resultNow(
  engine: Engine,
  id: string,
  resuming?: DriveOptions,
  length?: number,
): Promise<RunResult> {
  const opened = await tryToOpen(engine, id, resuming, length);
  if (!GraphError.is(opened)) return resultOf(opened);
  const journal = await restoreEvents(engine.store, id, await engine.store.events(id, 0, length));
  startOf(id, journal);
  const recorded = recordedResult(id, await planOf(engine, await findRun(engine, id)), journal);
  return Object.assign(recorded, { incomplete: messageOf(opened) });
}

/** What the journal itself says of a run. */
export function recordedResult(id: string, plan: Plan, journal: readonly JournalEvent[]): RunResult {
  const ids = new Set(plan.nodes.map((node) => node.id));
  const [results, visits] = [{} as Record<string, Json>, {} as Record<string, number>];
  const latest = new Map<string, Json>();
  /** The results of the visits that were not passed over. */
  const given = new Map<string, Json>();
  const passedOver = new Set<number>();
  const waits = new Map<string, Wait & { task: number }>();
  const receivers = new Map<number, Receiver>();
  const meter = new UsageMeter();
  let progress: { status: RunStatus; error?: ErrorInfo; wakeAt?: number } = { status: "running" };
  for (const event of journal) {
    const { event: name } = event;
    if (name === "receiving")
      receivers.set(event.task, { node: event.node, signal: event.signal, output: null });
    else if (name === "result" || name === "failure" || name === "aborted") receivers.delete(event.task);
    if (name === "model_call") meter.reserve(event);
    else if (name === "model_reply" || name === "model_error") meter.settle(event);
    else if (name === "wait") waits.set(event.id, event);
    else if (name === "answer") waits.delete(event.id);
    else if (name === "run_resume") progress = { status: "running" };
    else if (name === "run_pause")
      progress = { status: "paused", ...(event.wakeAt && { wakeAt: event.wakeAt }) };
    else if (name === "run_end")
      progress = { status: event.status, ...(event.error && { error: event.error }) };
    else if (name === "result" || name === "failure") {
      for (const wait of waits.values()) if (wait.task === event.task) waits.delete(wait.id);
      latest.set(event.node, name === "result" ? event.value : null);
    } else if (name === "condition") {
      if (!event.holds && !event.error) passedOver.add(event.task);
    } else if (name === "skipped" && passedOver.has(event.task)) {
      if (ids.has(event.node)) setOwn(results, event.node, null);
    } else if ((name === "done" || name === "skipped" || name === "routed") && ids.has(event.node)) {
      const result = name === "done" ? (latest.get(event.node) ?? null) : null;
      if (name !== "routed") {
        setOwn(results, event.node, result);
        given.set(event.node, result);
      }
      setOwn(
        visits,
        event.node,
        (Object.hasOwn(visits, event.node) ? (visits[event.node] as number) : 0) + 1,
      );
    }
  }
  const finished = plan.nodes.filter((node) => given.has(node.id));
  const source = finished.find(isOutput) ?? finished.at(-1);
  const ok = progress.status === "ok";
  const isAlive = progress.status === "running" || progress.status === "paused";
  const last = journal.at(-1);
  const { state = {}, value = null } = last?.event === "run_end" ? last : {};
  const output = ok && source && plan.returns === undefined ? (given.get(source.id) as Json) : value;
  return asResult({
    id,
    ...progress,
    ok,
    output: mutableCopy(output),
    results: mutableCopy(results) as RunResult["results"],
    visits,
    state: mutableCopy(state) as RunResult["state"],
    usage: meter.usage(journal[0] as RunStartEvent),
    waiting: isAlive ? [...waits.values()].map(waitOf) : [],
    ...(isAlive && receivers.size > 0 && { receiving: [...receivers.values()] }),
  });
}
