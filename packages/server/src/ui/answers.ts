import type { JournalEvent } from "@graph/runtime";
import { GraphError } from "@graph/spec/errors";
import type { Json } from "@graph/spec/json";
import type { Audience } from "./audience.ts";
import { partIdOf } from "./reply.ts";
import type { Answers } from "./request.ts";

export interface Matched {
  /** For the waits that are still open, by their ids. */
  answers: Record<string, Json>;
  /** How many of the run's events the client's message shows. Its stream goes on from there. */
  seen: number;
}

/** Finds what a client has answered among the waits that its user was asked. Its other parts count for nothing. */
export function matchAnswers(
  { run, approvals, outputs }: Answers,
  journal: readonly JournalEvent[],
  open: ReadonlySet<string>,
  audience: Audience,
): Matched {
  const given = new Map<string, Json>();
  let [lastPause, seen] = [0, 0];
  let isShown = true;
  for (const [at, event] of journal.entries()) {
    if (event.event === "run_pause") {
      lastPause = at + 1;
      if (!isShown) [seen, isShown] = [lastPause, true];
    } else if (event.event === "answer" && given.has(event.id)) seen = Math.max(seen, lastPause);
    else if (event.event === "wait" && audience.mayAnswer(event)) {
      const answer = (event.kind === "approval" ? approvals : outputs).get(partIdOf(run, event));
      if (answer === undefined) continue;
      given.set(event.id, answer);
      [seen, isShown] = [at + 1, false];
    }
  }
  if (given.size === 0) throw nothingAsked();
  const answers = [...given].filter(([id]) => open.has(id));
  return {
    answers: Object.fromEntries(answers),
    seen: answers.length > 0 ? Math.max(seen, lastPause) : seen,
  };
}

export const nothingAsked = (): GraphError =>
  new GraphError("unknown-wait", "The message answers nothing that was asked in this chat.");
