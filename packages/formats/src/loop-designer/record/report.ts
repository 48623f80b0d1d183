import type { JournalEvent } from "@graph/runtime";
import type { ReportedRun } from "../../reporting.ts";
import { RunRecorder } from "./record.ts";

const DRAWN_EVENTS = /^(run_\w+|expand|start|done|failure|retry|aborted|skipped|routed)$/;
const DRAWN_FIELDS = new Set(["event", "file", "node", "task", "route", "status", "reason"]);

/** The record names neither a node's path nor the run's graph, and a diagram needs both. */
const stepsOf = (events: readonly JournalEvent[]): object[] =>
  events
    .filter(({ event }) => DRAWN_EVENTS.test(event))
    .map((event) => Object.fromEntries(Object.entries(event).filter(([key]) => DRAWN_FIELDS.has(key))));

export function report({ plan, result, events }: ReportedRun, kind: "json" | "trace"): object {
  const { record } = new RunRecorder(plan, events);
  const { id, visits, usage } = result;
  return kind === "trace"
    ? { id, format: plan.format, ...record, visits, usage, steps: stepsOf(events) }
    : { ...result, answer: record.answer, events: record.events };
}
