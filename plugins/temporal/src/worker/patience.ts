import { setTimeout as sleep } from "node:timers/promises";
import { GraphError } from "@graph/runtime";
import { errorInfo } from "@graph/spec/errors";
import { rootOf, STATUS } from "../connection.ts";
import type { WorkOutcome } from "../work.ts";

const FIRST_PAUSE_MS = 50;
/** Short, since a worker has only seconds to report once Temporal is back. */
const LONGEST_PAUSE_MS = 500;
const LASTING = /^(TypeError|RangeError|WorkflowNotFoundError|WorkflowUpdateFailedError)$/;

/** A store of the user's own may throw anything when it is down, so it is the lasting faults that are listed. */
function isLasting(error: unknown): boolean {
  const root = rootOf(error);
  if (GraphError.is(root)) return root.code === "store-refused" || !root.code.startsWith("store-");
  // The same status also says that the workflow's last task failed, which passes.
  if (root.code === STATUS.failedPrecondition) return /limit/.test(String(root.details));
  const isRefused = root.code === STATUS.invalidArgument || root.code === STATUS.unimplemented;
  return isRefused || LASTING.test((error as Error | undefined)?.name ?? "");
}

/** Repeats a call through an outage of Temporal or the store, for as long as it `isWanted`. */
export async function patiently<T>(call: () => Promise<T>, isWanted: () => boolean): Promise<T> {
  for (let pauseMs = FIRST_PAUSE_MS; ; pauseMs = Math.min(2 * pauseMs, LONGEST_PAUSE_MS)) {
    try {
      return await call();
    } catch (error) {
      if (isLasting(error) || !isWanted()) throw error;
    }
    await sleep(pauseMs);
    if (!isWanted()) throw new GraphError("cancelled", "The work was stopped.");
  }
}

/** Lost work is done again, which is of no use if the store refuses what it gives. */
export function outcomeOfFault(error: unknown, hide: (text: string) => string = String): WorkOutcome {
  const root = rootOf(error);
  const { code, message } = errorInfo(GraphError.is(root) ? root : error, "worker-lost");
  return code === "store-refused"
    ? { kind: "failure", error: { code, message: hide(message) } }
    : { kind: "lost", reason: hide(message) };
}
