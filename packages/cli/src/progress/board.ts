import type { RunEvent, Spending } from "@graph/runtime";
import { describeEvent } from "../print/events.ts";
import { excerpt } from "../print/format.ts";

export type Phase = "working" | "waiting" | "done" | "failed" | "stopped";

type Account = Spending & { isMock?: boolean };

/** A top-level node. Its items and children count towards it, so a map of thousands is one row. */
export interface Row extends Account {
  node: string;
  phase: Phase;
  visit: number;
  since: number;
  until?: number;
  items?: { ended: Set<number>; all: number };
  /** What it is doing or saying, or how it ended. */
  activity: string;
}

const PHASES: Partial<Record<RunEvent["event"], Phase>> = {
  start: "working",
  retry: "working",
  answer: "working",
  wake: "working",
  wait: "waiting",
  receiving: "waiting",
  delay: "waiting",
  done: "done",
  failure: "failed",
  skipped: "stopped",
  aborted: "stopped",
};
const ACTIVITIES = new Set<RunEvent["event"]>([
  "tool_call",
  "tool_progress",
  "model_error",
  "retry",
  "delay",
  "receiving",
]);
const TAIL_CHARACTERS = 60;

const nothing = (): Spending => ({ modelCalls: 0, inputTokens: 0, outputTokens: 0, cost: 0 });

/** How each node stands, from the events heard so far. */
export class Board {
  readonly rows = new Map<string, Row>();
  readonly total: Account = nothing();

  hear(event: RunEvent): void {
    if (!("node" in event)) return;
    const [node = "", ...inside] = event.node.split("/");
    const row = this.rows.get(node) ?? {
      node,
      phase: "working",
      visit: 1,
      since: event.at,
      activity: "",
      ...nothing(),
    };
    this.rows.set(node, row);
    if (event.event === "model_reply" || event.event === "model_error") {
      for (const account of [row, this.total]) {
        account.modelCalls++;
        account.isMock = event.isMock === true;
        account.inputTokens += event.usage?.inputTokens ?? event.inputTokens ?? 0;
        account.outputTokens += event.usage?.outputTokens ?? 0;
        account.cost = account.cost === null || event.cost === null ? null : account.cost + event.cost;
      }
    }
    if (ACTIVITIES.has(event.event)) row.activity = describeEvent(event)?.summary ?? "";
    if (inside.length === 0) hearOwn(row, event);
    else if (event.event === "wait" || event.event === "receiving") row.phase = "waiting";
    else if (event.event === "start" && !row.items) row.activity = inside.join("/");
    else if (row.items && inside.length === 1) countItem(row.items, Number(inside[0]), event.event);
  }
}

function countItem({ ended }: NonNullable<Row["items"]>, index: number, event: string): void {
  if (event === "done" || event === "skipped") ended.add(index);
  // After too few successes, a resume starts the failed ones again.
  else if (event === "start") ended.delete(index);
}

function hearOwn(row: Row, event: RunEvent): void {
  const phase = PHASES[event.event];
  // A failure is followed by what is done about it, which must not hide it.
  if (phase && !(phase === "stopped" && row.phase === "failed")) {
    row.phase = phase;
    row.until = phase === "working" || phase === "waiting" ? undefined : event.at;
  }
  if (event.event === "start") Object.assign(row, { visit: event.visit, since: event.at, activity: "" });
  else if (event.event === "expand" && Array.isArray(event.value))
    row.items = { ended: new Set(), all: event.value.length };
  else if (event.event === "branch_failed" && row.items) row.items.ended.add(event.branch);
  else if (event.event === "model_call" || event.event === "wake") row.activity = "";
  else if (event.event === "token") row.activity = (row.activity + event.text).slice(-TAIL_CHARACTERS);
  else if (event.event === "done") row.activity = event.choice === undefined ? "" : `→ ${event.choice}`;
  else if (event.event === "skipped" && event.reason !== undefined) row.activity = event.reason;
  else if (event.event === "failure") row.activity = excerpt(event.error.message);
}
