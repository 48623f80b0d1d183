import { type ErrorInfo, GraphError } from "@graph/spec/errors";
import { type Json, type JsonObject, mapValues } from "@graph/spec/json";
import { needsOf } from "@graph/spec/plan";
import type { Receiver, RunStatus, Wait } from "./events.ts";
import type { Value } from "./extensions/handler.ts";
import { mutableCopy } from "./mutable-copy.ts";
import type { Run } from "./scheduler/run.ts";
import type { Spending, Usage } from "./scheduler/usage.ts";
import type { Environment } from "./secrets/environment.ts";
import { withSafeMessage } from "./secrets/events.ts";
import type { RunId, RunTypes } from "./typed.ts";

/** Test `ok` or `status` to reach `output` or `error`. */
export type RunResult<Output = Value, Types extends RunTypes = RunTypes> =
  | OkResult<Output, Types>
  | NotOkResult<"failed", Output, Types>
  | NotOkResult<"cancelled", Output, Types>
  | NotOkResult<"paused", Output, Types>
  | NotOkResult<"running", Output, Types>;

interface OkResult<Output, Types extends RunTypes> extends ResultFields<Output, Types> {
  status: "ok";
  ok: true;
  output: Output;
  error?: undefined;
}

interface NotOkResult<Status extends RunStatus, Output, Types extends RunTypes>
  extends ResultFields<Output, Types> {
  status: Status;
  ok: false;
  output: null;
  /** Why there is no output. Until the run has ended, its code is the status, and it is left out of copies and JSON. */
  error: ErrorInfo;
}

interface ResultFields<Output, Types extends RunTypes> {
  id: RunId<Output, Types>;
  /** Each top-level node's latest result. */
  results: Types["results"];
  /** Finished visits per top-level node; a node with none is absent. */
  visits: Record<string, number>;
  state: Types["state"];
  usage: Usage;
  /** What waits for a person. */
  waiting: Wait[];
  /** What waits for a signal, if anything does. */
  receiving?: Receiver[];
  /** When to resume a run that is paused on a long delay or a timeout, in milliseconds since the epoch. */
  wakeAt?: number;
  /** Why the run could not be replayed here, if it could not. This is then what its journal says, whose `state` may lack fields. */
  incomplete?: string;
}

type Unchecked = ResultFields<Value, RunTypes> & {
  status: RunStatus;
  ok: boolean;
  output: Value;
  error?: ErrorInfo;
};

function unfinished({ id, status }: Pick<Unchecked, "id" | "status">): ErrorInfo {
  return { code: status, message: `Run "${id}" is still ${status}.` };
}

/** A run that has not ended has not failed, so its `error` must not show where the result is logged or served. */
export function asResult(result: Unchecked): RunResult {
  if (result.status === "paused" || result.status === "running") {
    const value = unfinished(result);
    Object.defineProperty(result, "error", { value, enumerable: false, writable: true, configurable: true });
  }
  return result as RunResult;
}

/** The waits that can be answered. Those of a failed run open again when it is resumed. */
export function openWaits(run: Run, includeFrozen = false): Wait[] {
  const waits = [...run.waits.values()].filter(
    ({ visit }) => includeFrozen || !(visit.frozen || run.hasEnded),
  );
  return waits.map(({ event, visit }) => {
    const needs = event.kind === "human" ? needsOf(visit.node) : undefined;
    return { ...waitOf(event), ...(needs && { needs: mapValues(needs, (fields) => [...fields]) }) };
  });
}

function receiversOf(run: Run): Receiver[] {
  const visits = [...run.receivers.values()].flatMap((each) => [...each]).filter(({ frozen }) => !frozen);
  return (run.hasEnded ? [] : visits).map(({ path, node: { features }, timer }) => ({
    node: path,
    signal: features.signal as string,
    output: features.output ?? null,
    ...(timer && { deadline: timer.due }),
  }));
}

/** Without what else its event has. */
export function waitOf({ id, node, kind, prompt, choices, form, tool, args }: Wait): Wait {
  return { id, node, kind, prompt, choices, form, ...(tool !== undefined && { tool, args }) };
}

/** It is found by name, so that it works between two copies of this package. */
const ENVIRONMENT: unique symbol = Symbol.for("graph.environment");

/** A result as it may be served or logged. Give it the very object that the runtime gave. */
export function withoutCredentials<Result extends RunResult>(result: Result): Result {
  const environment = (result as { [ENVIRONMENT]?: Environment })[ENVIRONMENT];
  if (!environment) return result;
  const hidden = <T>(value: T): T => {
    const changed = environment.hide(value);
    return changed === value ? value : (mutableCopy(changed as Json) as T);
  };
  const { output, results, state, error, waiting } = result;
  return asResult({
    ...result,
    output: hidden(output),
    results: mapValues(results, hidden),
    state: mapValues(state, hidden),
    ...(error && { error: hidden(error) }),
    waiting: waiting.map((wait) => ({
      ...wait,
      prompt: hidden(wait.prompt),
      ...("args" in wait && { args: hidden(wait.args) }),
    })),
  }) as Result;
}

/** After more, copying the thread's state would make each turn slower than the last, and few callers read it. */
const MOST_TURNS_COPIED = 100;

function copyStateWhenRead(result: object, read: () => JsonObject): void {
  let copy: Json | undefined;
  Object.defineProperties(result, {
    state: {
      get() {
        copy ??= mutableCopy(read(), new Map());
        return copy;
      },
      set(value: Json) {
        copy = value;
      },
    },
    [Symbol.for("nodejs.util.inspect.custom")]: { value: () => ({ ...result }) },
  });
}

/** It shares nothing with the run, so a caller may change it. */
export function resultOf({ run, environment }: { run: Run; environment: Environment }): RunResult {
  const { id, status, root, wakeAt } = run;
  const { output = null, error } = (run.hasEnded && run.outcome) || {};
  const { value = output, state } = run.recordedEnd ?? {};
  const copies = new Map<object, Json>();
  const copy = <T>(value: T): T => mutableCopy(value as Json, copies) as T;
  const readState = (): JsonObject => (state ? { ...root.state.readAll(), ...state } : root.state.readAll());
  const isLazy = status === "ok" && root.state.threadLength > MOST_TURNS_COPIED;
  const receiving = run.receivers.size > 0 ? receiversOf(run) : [];
  const result = {
    id,
    status,
    ok: status === "ok",
    output: copy(value),
    ...(error && { error: { ...withSafeMessage(error, environment) } }),
    results: root.collect(({ result }) => copy(result)),
    visits: root.collect(({ finished }) => finished || undefined),
    state: isLazy ? {} : copy(readState()),
    usage: run.meter.usage(run.start),
    waiting: run.waits.size > 0 ? copy(openWaits(run)) : [],
    ...(receiving.length > 0 && { receiving: copy(receiving) }),
    ...(wakeAt !== undefined && { wakeAt }),
  };
  if (isLazy) copyStateWhenRead(result, readState);
  return Object.defineProperty(asResult(result), ENVIRONMENT, { value: environment });
}

/** The nodes that spent most: by cost, then by tokens. */
export function costliest({ usage }: Pick<RunResult, "usage">, count = 3): ({ node: string } & Spending)[] {
  const tokens = ({ inputTokens, outputTokens }: Spending): number => inputTokens + outputTokens;
  const isPriced = usage.cost !== null;
  return Object.entries(usage.byNode)
    .map(([node, spending]) => ({ node, ...spending }))
    .sort((a, b) => (isPriced ? (b.cost ?? 0) - (a.cost ?? 0) : 0) || tokens(b) - tokens(a))
    .slice(0, count);
}

/** Gives back a result that is ok, and throws the error of any other. */
export function assertOk<Result extends RunResult>(result: Result): Result & { ok: true } {
  if (result.ok) return result as Result & { ok: true };
  // A copy of the result of a run that has not ended has no `error`.
  const { code, message, ...details } = result.error ?? unfinished(result);
  throw new GraphError(code, details.node === undefined ? message : `${details.node}: ${message}`, details);
}
