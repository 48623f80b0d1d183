import { reasonForCaller } from "@graph/http";
import type { Plan, RunEvent, Wait } from "@graph/runtime";
import type { ErrorInfo } from "@graph/spec/errors";
import { isList, isObject, type Json, type JsonObject } from "@graph/spec/json";
import { isForStaff } from "@graph/spec/plan";
import type { Caller, Tenant } from "../http/caller.ts";
import type { Parts } from "../parts.ts";
import type { OpenWait, Run, RunRow } from "../runs/history.ts";
import { withoutHistories } from "../runs/threads.ts";
import { mayAnswer } from "./staff.ts";

// Each list names what a tenant is shown, so a key that events or runs gain stays hidden until it is added here.

const OF_EVERY_EVENT = ["event", "at", "node", "task", "call"];
const OF_EVENT: Partial<Record<RunEvent["event"], readonly string[]>> = {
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
  model_call: ["model", "isMock"],
  model_reply: ["model", "isMock", "reason", "usage", "cost"],
  model_error: ["model", "isMock", "usage", "cost", "retryInMs"],
  tool_call: ["tool", "args"],
  tool_result: ["tool", "value"],
  tool_progress: ["tool", "progress", "total", "message"],
  graph_call: ["tool"],
  token: ["kind", "text", "public"],
  answer: ["id", "value"],
  receiving: ["signal"],
};
const OF_ROW = [
  ...(["id", "graph", "path", "status", "mode", "namespace", "thread", "forkOf"] as const),
  ...(["createdAt", "updatedAt", "wakeAt", "waitingSince", "cost", "workedMs", "modelCalls"] as const),
];
const OF_RUN = [...OF_ROW, "ok", "input", "output", "answer", "visits", "usage"] as const;
const OF_STAFF_WAIT = [...OF_EVERY_EVENT, "id", "kind"];

function only<T extends object>(value: T, keys: readonly string[]): T {
  return Object.fromEntries(Object.entries(value).filter(([key]) => keys.includes(key))) as T;
}

function errorShown(error: ErrorInfo): ErrorInfo {
  const { code, node } = error;
  const message = code === "cancelled" ? "It was cancelled." : reasonForCaller(error);
  return { code, message, ...(node !== undefined && { node }) };
}

/** The result of a map with `settle` has its items' errors, whose messages may quote as much as any other's. */
function valueShown(value: Json): Json {
  if (isList(value)) return value.map(valueShown);
  if (!isObject(value)) return value;
  const { code, message, node } =
    value.ok === false && isObject(value.error) ? value.error : ({} as JsonObject);
  if (typeof code !== "string" || typeof message !== "string" || typeof node !== "string")
    return valuesShown(value);
  return { ...value, error: { code, message: errorShown({ code, message, node }).message, node } };
}

const valuesShown = (values: JsonObject): JsonObject =>
  Object.fromEntries(Object.entries(values).map(([key, value]) => [key, valueShown(value)]));

export const rowFor = ({ tenant }: Caller, row: RunRow): RunRow => (tenant ? only(row, OF_ROW) : row);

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

  /** Whether it sees this node's result and events. */
  sees(node: string): boolean {
    return this.#tenant.isStaff || !isForStaff(this.#plan, node);
  }

  run(run: Run): Run {
    const { results, state, waiting, status, incomplete } = run;
    const error = status === "failed" || status === "cancelled" ? run.error : undefined;
    const receiving = run.receiving?.filter(({ node }) => this.sees(node));
    return {
      ...only(run, OF_RUN),
      results: valuesShown(Object.fromEntries(Object.entries(results).filter(([node]) => this.sees(node)))),
      state: valuesShown(withoutHistories(state)),
      waiting: waiting.map((wait) => this.#wait(wait)),
      ...(receiving?.length && { receiving }),
      ...(error && { error: errorShown(error) }),
      ...(incomplete && { incomplete: "The run could not be replayed on this server." }),
    } as Run;
  }

  /** Undefined leaves out a live event. A stored one always keeps its place, since clients count them. */
  event(event: RunEvent): object | undefined {
    const name = event.event;
    if (event.event === "wait") return this.#wait(event);
    // Reasoning may quote the prompt.
    if (name === "warning" || (event.event === "token" && event.kind !== "text")) return undefined;
    if ("node" in event && !this.sees(event.node))
      return name === "token" || name === "tool_progress" ? undefined : only(event, OF_EVERY_EVENT);
    return {
      ...only(event, [...OF_EVERY_EVENT, ...(OF_EVENT[name] ?? [])]),
      ...("error" in event && event.error && { error: errorShown(event.error) }),
      ...(event.event === "result" && { value: valueShown(event.value) }),
      ...(event.event === "model_reply" && { parts: event.parts.filter(({ type }) => type !== "opaque") }),
      // An imported format may keep the path of a file there.
      ...(event.event === "run_start" && this.#plan.format === undefined && { memory: event.memory }),
    };
  }

  /** Of one that is for staff, it is told only that the run waits there. */
  #wait<Asked extends Wait>(wait: Asked): Asked {
    if (this.mayAnswer(wait)) return wait;
    return { ...only(wait, OF_STAFF_WAIT), prompt: "", choices: [], form: null, isForStaff: true };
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
  return waits.filter((wait) => views.get(wait.run)?.mayAnswer(wait));
}
