import { errorText } from "@graph/formats/loop-designer";
import { explainToCaller } from "@graph/http";
import type { RunResult } from "@graph/runtime";
import type { GraphError } from "@graph/spec/errors";
import { HttpError } from "../http/errors.ts";
import { answerOf } from "./turn.ts";

/** The answer of a run that has come to rest, or else why it has none. */
export function requireAnswer({ id, status, output, error, waiting, receiving = [] }: RunResult): string {
  if (status === "ok") return answerOf(output);
  const refuse = (code: string, message: string): GraphError =>
    new HttpError(code, message, { run: id }, { "X-Run-Id": encodeURIComponent(id) });
  if (status === "cancelled") throw refuse("run-cancelled", `Run "${id}" was cancelled.`);
  if (status === "failed")
    throw refuse("run-failed", errorText({ code: error.code, message: explainToCaller(id, error) }));
  const [wait] = waiting;
  const [receiver] = receiving;
  const cause = receiver ? `waits for the signal "${receiver.signal}"` : "is in a long delay";
  throw refuse(
    "run-paused",
    wait
      ? `Run "${id}" waits for a person at "${wait.node}". Answer it in Studio, or with POST /api/runs/${id}/answer.`
      : `Run "${id}" ${cause}. GET /api/runs/${id} will have its answer.`,
  );
}
