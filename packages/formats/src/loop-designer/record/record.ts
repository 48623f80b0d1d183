import type { ErrorInfo, JsonObject, Plan, RunEvent } from "@graph/runtime";
import { ANSWER } from "../names.ts";
import { type NodeConfig, REPEAT } from "../plan/config.ts";
import { type Outline, outlineOf } from "../plan/outline.ts";
import { headOf, shortenOutputs } from "./shorten.ts";

export interface RecordEvent {
  event:
    | "start"
    | "result"
    | "done"
    | "retry"
    | "skipped"
    | "failure"
    | "aborted"
    | "control"
    | "branch_failed";
  /** Seconds since the epoch. */
  at: number;
  node: string;
  branch?: string;
  detail?: string;
  outputs?: JsonObject;
  truncated?: Record<string, number>;
}

/** What a run did, in Loop Designer's terms. */
export interface RunRecord {
  status: "running" | "ok" | "failed";
  at: number;
  /** Null while it runs, and empty if it failed. */
  answer: string | null;
  error: string | null;
  events: RecordEvent[];
}

const MOST_LIVE_EVENTS = 500;
const LONGEST_DETAIL = 2000;
const ERROR_TYPES = new Map([
  ["budget-exceeded", "GraphBudgetError"],
  ["invalid-config", "NodeConfigError"],
  ["invalid-output", "NodeConfigError"],
  ["missing-input", "NodeInputError"],
]);

/** `Type: message`. A code that Loop Designer has no type for is spelt as one. */
export function errorText({ code, message }: ErrorInfo): string {
  const spelt = code
    .replace(/-error$/, "")
    .replace(/(?:^|-)(\w)/g, (_, letter: string) => letter.toUpperCase());
  return `${ERROR_TYPES.get(code) ?? `${spelt}Error`}: ${message}`;
}

type OfVisit = Extract<RunEvent, { task: number }>;

interface Visit {
  start?: RecordEvent;
  error?: ErrorInfo;
  pass?: number;
}

/** Builds a run's record from its events, as they come or from its journal. */
export class RunRecorder {
  readonly #outline: Outline;
  readonly #events: RecordEvent[] = [];
  readonly #visits = new Map<number, Visit>();
  /** By the path of the parallel node, and then by the branch's index. */
  readonly #failedBranches = new Map<string, { name: string; error: ErrorInfo }[]>();
  #end: Extract<RunEvent, { event: "run_end" }> | undefined;
  #began = 0;
  #answer = "";

  constructor(plan: Plan, events: readonly RunEvent[] = []) {
    this.#outline = outlineOf(plan);
    for (const event of events) this.hear(event);
  }

  /** It can be passed as `onEvent`. */
  readonly hear = (event: RunEvent): void => {
    if (event.event === "run_start") this.#began = event.at;
    else if (event.event === "run_resume") this.#end = undefined;
    else if (event.event === "run_end") this.#end = event;
    else if (event.event === "result" && event.node === ANSWER) this.#answer = event.value as string;
    else if ("task" in event) this.#hearVisit(event);
  };

  /** A copy, which later events leave alone. */
  get record(): RunRecord {
    const end = this.#end;
    if (!end) {
      const events = this.#events.slice(0, MOST_LIVE_EVENTS);
      return { status: "running", at: this.#began / 1000, answer: null, error: null, events };
    }
    const [at, events] = [end.at / 1000, [...this.#events]];
    if (!end.error) return { status: "ok", at, answer: this.#answer, error: null, events };
    return { status: "failed", at, answer: "", error: errorText(end.error), events };
  }

  #hearVisit(event: OfVisit): void {
    const branch = this.#outline.branches.get(event.node);
    if (branch && event.event === "failure") {
      const failed = this.#failedBranches.get(branch.owner) ?? [];
      failed[branch.index] = { name: branch.name, error: event.error };
      this.#failedBranches.set(branch.owner, failed);
    }
    const node = this.#outline.nodes.get(event.node);
    if (!node) return;
    const visit = this.#visits.get(event.task) ?? {};
    this.#visits.set(event.task, visit);
    const add = (name: RecordEvent["event"], detail?: string, more?: Partial<RecordEvent>): RecordEvent => {
      const added: RecordEvent = { event: name, at: event.at / 1000, node: node.id };
      if (node.branch) added.branch = node.branch;
      if (detail) added.detail = headOf(detail, LONGEST_DETAIL);
      this.#events.push(Object.assign(added, more));
      return added;
    };

    switch (event.event) {
      case "start":
        this.#failedBranches.delete(event.node);
        Object.assign(visit, { start: add("start"), error: undefined });
        return;
      case "result": {
        if (event.skipped !== undefined) return;
        for (const { name, error } of this.#failedBranches.get(event.node)?.filter(Boolean) ?? [])
          add("branch_failed", errorText(error), { branch: name });
        const outputs = event.value as JsonObject;
        add("result", Object.keys(outputs).sort().join(", "), shortenOutputs(outputs));
        const [, passes] = event.writes?.find(([field]) => field === "passes") ?? [];
        visit.pass = (passes as Record<string, number> | undefined)?.[node.id];
        return;
      }
      case "done":
        add("done");
        if (event.route?.includes(REPEAT)) add("control", controlDetail(node, visit));
        break;
      case "failure":
        // An overspend in a branch reaches the parallel node with the spender's path.
        if (event.error.code === "budget-exceeded" && event.error.node === undefined) this.#unstart(visit);
        visit.error = event.error;
        add("failure", errorText(event.error));
        return;
      case "retry":
        add("retry", `attempt ${event.attempt} of ${node.attempts}`);
        return;
      case "aborted":
        add("aborted", visit.error?.message);
        return;
      case "skipped":
      case "routed":
        if (!visit.error) this.#unstart(visit);
        add("skipped", "reason" in event ? event.reason : visit.error?.message);
        break;
      default:
        return;
    }
    this.#visits.delete(event.task);
  }

  /** The engine starts a node to find that it is pruned or cannot pay, and in the record such a node never starts. */
  #unstart({ start }: Visit): void {
    const position = start ? this.#events.lastIndexOf(start) : -1;
    if (position >= 0) this.#events.splice(position, 1);
  }
}

function controlDetail({ control }: NodeConfig, { pass }: Visit): string {
  return `verdict not passed -> re-run from '${control?.to}' (pass ${pass}/${control?.maxPasses})`;
}
