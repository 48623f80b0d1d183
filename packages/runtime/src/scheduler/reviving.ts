import type { ErrorInfo } from "@graph/spec/errors";
import { successors } from "@graph/spec/plan";
import { messageFrom } from "./messages.ts";
import { TOO_FEW_OK } from "./min-ok.ts";
import type { Visit } from "./run.ts";
import { approach, attempt } from "./starting.ts";

// A resume after too few successes tries the failed visits again, although they had ended.

/** It is the same visit, so it keeps its idempotency keys, and repeats none of the calls that it had finished. */
export function revive(visit: Visit): void {
  const error = visit.error as ErrorInfo;
  const asksAgain = visit.node.features.judgesAnswers && error.code === "invalid-output";
  visit.frame.run.visits.set(visit.task, visit);
  visit.error = undefined;
  visit.phase = "idle";
  visit.retries = 0;
  visit.recordsIfAny?.forget(visit.node, error, asksAgain ? "retry" : "resume");
  if (visit.refusal?.code === TOO_FEW_OK) reviveBranches(visit);
  else attempt(visit);
}

/**
 * Tries the join's failed senders again, and then counts anew. A sender that also leads elsewhere stays failed: what
 * followed it there has gone on, and validation has proved that the two never run at once.
 */
export function reviveBranches(join: Visit): void {
  const { frame } = join;
  const senders = join.messages.flatMap(({ failed }) =>
    failed?.error && successors(failed.node.plan).length === 1 && frame.schedule.reopen?.(failed.node)
      ? failed
      : [],
  );
  join.refusal = undefined;
  let left = senders.length;
  if (left === 0) approach(join);
  for (const sender of senders) {
    const history = frame.historyOf(sender.node);
    history.current = sender;
    history.finished--;
    frame.unfinished++;
    sender.onEnd = (_, value, edges) => {
      const sent = edges.length > 0 ? [messageFrom(sender, value)] : [];
      join.receive(join.messages.flatMap((message) => (message.task === sender.task ? sent : message)));
      history.current = undefined;
      frame.unfinished--;
      if (--left === 0) approach(join);
      frame.schedule.advance(sender.node);
    };
    revive(sender);
  }
}
