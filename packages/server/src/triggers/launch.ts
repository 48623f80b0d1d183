import type { Graph, StoredRun } from "@graph/runtime";
import { CLAIM, type Claim } from "@graph/runtime/internal";
import { GraphError } from "@graph/spec/errors";
import { getMember, getOwn, type Json, type JsonObject } from "@graph/spec/json";
import { compileValue } from "@graph/spec/plan";
import type { Parts } from "../parts.ts";
import { warnIfFailed } from "../runs/failures.ts";
import { startRun } from "../runs/start.ts";

export type Warn = (message: string) => void;

interface Launch {
  id: string;
  graph: Graph;
  input: Json;
  namespace: string;
  /** Written with the run or not at all, so no kill can come between the two. */
  claim: Claim;
}

export function render(input: Json, names: JsonObject): Json {
  const value = (name: string): Json => getOwn(names, name) ?? null;
  return compileValue(input)({ value, member: (name, key) => getMember(value(name), key) });
}

/** Starts a trigger's run. False if another request or replica has done so. */
export async function launch(parts: Parts, run: Launch, warn: Warn): Promise<boolean> {
  const { id, graph, input, namespace, claim } = run;
  const { store } = parts.extensions;
  if (await store.get(id)) {
    await store.swapRecord(claim.record, claim.expected, Date.now());
    return false;
  }
  try {
    // Not idempotent, so that the loser of a race is told so.
    const options = { id, namespace, idempotent: false, [CLAIM]: claim };
    const started = await startRun(parts, graph, input, options);
    // The host tells of an interruption.
    started.wait().then(
      (result) => warnIfFailed(id, result, warn),
      () => {},
    );
    return true;
  } catch (error) {
    if (GraphError.is(error) && ["claim-lost", "run-exists"].includes(error.code)) return false;
    throw error;
  }
}

/** No host takes up an executor's run, and whoever stored it may have died before telling the executor. */
export async function handedOver({ extensions }: Parts, id: string): Promise<StoredRun | undefined> {
  const run = await extensions.store.get(id);
  if (run?.executor !== undefined && run.status === "running") await extensions.executor?.wake(run);
  return run;
}
