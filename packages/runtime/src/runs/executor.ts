import { GraphError } from "@graph/spec/errors";
import type { Executor } from "../extensions/executor.ts";
import type { StoredRun } from "../extensions/store.ts";
import type { Engine } from "./engine.ts";
import type { DriveOptions } from "./options.ts";

export function executorFor({ options }: Engine, { id, executor }: StoredRun): Executor {
  if (options.executor) return options.executor;
  throw new GraphError(
    "missing-executor",
    `Run "${id}" is held by ${executor}. To answer, resume or cancel it, give the runtime that "executor".`,
  );
}

/** Where a new run goes. Undefined if it stays here. */
export async function placeFor(engine: Engine, options: DriveOptions): Promise<string | undefined> {
  const place = await engine.options.executor?.place();
  if (place !== undefined) refuseEnv(options);
  return place;
}

/** Variables are never stored, so a worker would use its own in their place, and nobody would know. */
export function refuseEnv({ env = {} }: DriveOptions): void {
  if (Object.keys(env).length === 0) return;
  throw new GraphError(
    "invalid-call",
    '"env" cannot reach a run on other machines. Set the variables where its workers run.',
  );
}

/** The inbox's key for a request to go on with a run that has paused or failed after `length` events. */
export const resumeKeyOf = (length: number): string => `resume:${length}`;
