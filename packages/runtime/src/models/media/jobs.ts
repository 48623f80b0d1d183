import { GraphError, messageOf } from "@graph/spec/errors";
import type {
  GenerateRequest,
  GenerateResult,
  MediaBytes,
  ProviderError,
} from "../../extensions/provider.ts";
import type { Job } from "../../jobs/job.ts";
import { sleep } from "../../platform/clock.ts";
import { ask, type MediaTarget, methodOf } from "./call.ts";

// Waiting for a vendor's job. Looking at one costs nothing, so it takes no slot and is not recorded.

const FIRST_WAIT_MS = 500;
const LONGEST_WAIT_MS = 10_000;
/** For a node without a `timeout`. */
const PATIENCE_MS = 3_600_000;
const MOST_FAILURES_IN_A_ROW = 8;
const STILL_THERE = "A retry or a resume waits for the same job, and does not pay again.";

/** Whether the job can never give a file. */
export const isLost = (error: unknown): boolean => Object(error).code === "generation-failed";

export async function awaitJob(job: Job, target: MediaTarget, request: GenerateRequest): Promise<MediaBytes> {
  const { services, signal, visit } = job;
  const { clock, environment } = services;
  const generate = methodOf(target, "generate");
  // A real run is resumed with a mock.
  if (!generate) return (await import("./mock-files.ts")).mockFile(request, undefined);
  const deadline = visit.node.plan.timeout === undefined ? clock.now() + PATIENCE_MS : Infinity;
  let [waitMs, failures] = [FIRST_WAIT_MS, 0];
  for (;;) {
    let askedMs = 0;
    try {
      const result: GenerateResult = await ask(job, (call) => generate(request, call));
      if (!result || !("job" in result) || result.job === undefined) return result as MediaBytes;
      failures = 0;
    } catch (error) {
      signal.throwIfAborted();
      const { code, retryable, retryAfterMs = 0 } = Object(error) as Partial<ProviderError>;
      const message = environment.hide(messageOf(error));
      if (isLost(error)) throw new GraphError("generation-failed", message);
      if (!(retryable || code === "stream-cut") || ++failures === MOST_FAILURES_IN_A_ROW)
        throw new GraphError(GraphError.is(error) ? error.code : "model-failed", `${message} ${STILL_THERE}`);
      askedMs = Math.min(retryAfterMs || 0, 6 * LONGEST_WAIT_MS);
    }
    if (clock.now() >= deadline) {
      const message = `"${target.name}" has not finished in an hour. ${STILL_THERE}`;
      throw new GraphError("model-silent", message);
    }
    await sleep(clock, Math.max(waitMs, askedMs), signal);
    waitMs = Math.min(2 * waitMs, LONGEST_WAIT_MS);
  }
}
