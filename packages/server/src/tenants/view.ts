import { reasonForCaller } from "@graph/http";
import type { Plan, RunEvent, Wait } from "@graph/runtime";
import type { ErrorInfo } from "@graph/spec/errors";
import { visibilityOf } from "@graph/spec/plan";
import type { Caller, Tenant } from "../http/caller.ts";
import type { Parts } from "../parts.ts";
import type { OpenWait, Run, RunRow } from "../runs/history.ts";
import type { Question } from "../runs/questions.ts";

// Each list names what a tenant is shown, so a key that events or runs gain stays hidden until it is added here.

const OF_EVERY_EVENT = ["event", "at", "node", "task", "call"];
/** How the run goes. */
const PROGRESS: Partial<Record<RunEvent["event"], readonly string[]>> = {
  run_start: ["version", "graph", "input", "files", "limits", "dryRun", "forkOf", "thread", "messageId"],
  run_resume: ["limits"],
  run_pause: ["wakeAt"],
  run_end: ["status"],
  start: ["visit", "round"],
  done: ["choice", "route"],
  retry: ["attempt"],
  delay: ["until"],
  routed: ["to"],
  control: ["to"],
  condition: ["holds"],
  branch_failed: ["branch"],
  model_call: ["model"],
  model_reply: ["model", "reason", "usage", "cost"],
  model_error: ["model", "usage", "cost", "retryInMs"],
  tool_call: ["tool"],
  tool_result: ["tool"],
  graph_call: ["tool"],
  answer: ["id"],
  receiving: ["signal"],
};
/** What a node says and does. That of a node which is not public may be a draft that a guard has blocked. */
const VALUES: typeof PROGRESS = {
  result: ["value"],
  tool_call: ["args"],
  tool_result: ["value"],
  tool_progress: ["tool", "progress", "total", "message"],
  token: ["kind", "text", "public"],
  answer: ["value"],
};
const OF_ROW = [
  ...(["id", "graph", "path", "status", "mode", "namespace", "thread", "forkOf"] as const),
  ...(["createdAt", "updatedAt", "wakeAt", "waitingSince", "cost", "workedMs", "modelCalls"] as const),
];
const OF_RUN = [...OF_ROW, "ok", "input", "output", "answer", "visits", "usage", "receiving"] as const;
const OF_STAFF_WAIT = [
  "event",
  "at",
  "task",
  "call",
  "id",
  "node",
  "kind",
  "since",
  "run",
  "graph",
  "path",
  "mode",
];

function only<T extends object>(value: T, keys: readonly string[]): T {
  return Object.fromEntries(Object.entries(value).filter(([key]) => keys.includes(key))) as T;
}

export const rowFor = ({ tenant }: Caller, row: RunRow): RunRow => (tenant ? only(row, OF_ROW) : row);

/** Whether a tenant may see and answer a wait. Unless the graph says so, a customer cannot approve their own refund. */
export function mayAnswer(parts: Pick<Parts, "mayAnswer">, tenant: Tenant, plan: Plan, wait: Wait): boolean {
  if (tenant.isStaff) return true;
  if (wait.kind === "pause") return false;
  if (parts.mayAnswer)
    return parts.mayAnswer(wait, { namespace: tenant.namespace, graph: plan.name }) === true;
  const { text, approvals, isDeclared } = visibilityOf(plan, wait.node);
  return wait.kind === "approval" ? approvals && isDeclared : text;
}

/** One run as a tenant sees it: without prompts, variables, paths, or the text of errors that may quote them. */
export class TenantView {
  readonly #parts: Parts;
  readonly #tenant: Tenant;
  readonly #plan: Plan;

  constructor(parts: Parts, tenant: Tenant, plan: Plan) {
    this.#parts = parts;
    this.#tenant = tenant;
    this.#plan = plan;
  }

  mayAnswer(wait: Wait): boolean {
    return mayAnswer(this.#parts, this.#tenant, this.#plan, wait);
  }

  run(run: Run): Run {
    const { results, state, waiting, status, incomplete } = run;
    const error = status === "failed" || status === "cancelled" ? run.error : undefined;
    return {
      ...only(run, OF_RUN),
      results: Object.fromEntries(Object.entries(results).filter(([node]) => this.#hears(node))),
      state: this.#tenant.isStaff ? state : {},
      waiting: waiting.map((wait) => this.wait(wait)),
      ...(error && { error: this.#error(error) }),
      ...(incomplete && { incomplete: "The run could not be replayed on this server." }),
    } as Run;
  }

  /** Of one that is for staff, it is told only that it is there. */
  wait<Asked extends Wait>(wait: Asked): Asked {
    if (this.mayAnswer(wait)) return wait;
    return { ...only(wait, OF_STAFF_WAIT), prompt: "", choices: [], form: null, isForStaff: true };
  }

  question(question: Question): Question {
    const { outcome } = question;
    if (this.mayAnswer(question)) return question;
    return { ...this.wait(question), ...(outcome && { outcome: { by: outcome.by, at: outcome.at } }) };
  }

  /** Undefined leaves out a live event. A stored one always keeps its place. */
  event(event: RunEvent): object | undefined {
    const name = event.event;
    if (event.event === "wait") return this.wait(event);
    const isHeard = "node" in event && this.#hears(event.node);
    // Reasoning may quote the prompt.
    if (name === "warning" || (event.event === "token" && event.kind !== "text")) return undefined;
    if (!isHeard && (name === "token" || name === "tool_progress")) return undefined;
    const keys = [...OF_EVERY_EVENT, ...(PROGRESS[name] ?? []), ...((isHeard && VALUES[name]) || [])];
    return {
      ...only(event, keys),
      ...("error" in event && event.error && { error: this.#error(event.error) }),
      ...(event.event === "model_reply" &&
        isHeard && { parts: event.parts.filter(({ type }) => type !== "opaque") }),
      // An imported format may keep the path of a file there.
      ...(event.event === "run_start" && this.#plan.format === undefined && { memory: event.memory }),
    };
  }

  #hears(node: string): boolean {
    return this.#tenant.isStaff || visibilityOf(this.#plan, node).text;
  }

  #error(error: ErrorInfo): ErrorInfo {
    const { code, node } = error;
    const message = code === "cancelled" ? "It was cancelled." : reasonForCaller(error);
    return { code, message, ...(node !== undefined && { node }) };
  }
}

/** Undefined for the operator, who sees all. */
export async function viewOf(parts: Parts, { tenant }: Caller, id: string): Promise<TenantView | undefined> {
  return tenant && new TenantView(parts, tenant, await parts.runtime.plan(id));
}

/** Every run that a route sends goes through here. */
export async function runFor(
  parts: Parts,
  caller: Caller,
  ...asked: Parameters<Parts["history"]["run"]>
): Promise<Run> {
  const run = await parts.history.run(...asked);
  return (await viewOf(parts, caller, run.id))?.run(run) ?? run;
}

export async function waitsFor(parts: Parts, caller: Caller, waits: OpenWait[]): Promise<OpenWait[]> {
  if (!caller.tenant) return waits;
  const views = new Map<string, TenantView | undefined>();
  // A run that has just been removed must not hide the others.
  for (const run of new Set(waits.map(({ run }) => run)))
    views.set(run, await viewOf(parts, caller, run).catch(() => undefined));
  return waits.flatMap((wait) => views.get(wait.run)?.wait(wait) ?? []);
}
