import type { InboxMessage, JournalEvent, Lease, RunChanges } from "@graph/runtime";
import {
  checkVariables,
  type Engine,
  type Environment,
  giveUp,
  RunStore,
  restoreEvents,
  withSafeMessage,
} from "@graph/runtime/driver";
import type { ErrorInfo } from "@graph/spec/errors";
import type { DueRun, RunData } from "../work.ts";
import { readData } from "./due.ts";

/** One run in the store. Its credentials are filled in on the way out, and become references on the way in. */
export interface RunAccess {
  data(due: DueRun): Promise<RunData>;
  events(after: number): Promise<JournalEvent[]>;
  append(lease: Lease, length: number, events: readonly JournalEvent[], changes?: RunChanges): Promise<void>;
  /** Fails the run with two short events, where its journal stands. A resume does its unfinished work again. */
  giveUp(lease: Lease, error: ErrorInfo): Promise<void>;
  inbox(after: number): Promise<InboxMessage[]>;
  /** For a message that the executor will keep: puts references in place of credentials. */
  conceal<T>(message: T): T;
  /** Throws `missing-env` if this worker lacks one of the credentials. */
  reveal<T>(message: T): T;
}

export function accessTo(engine: Engine, id: string, environment: Environment): RunAccess {
  // One for each call: it remembers which chunks the run has, and the id may pass to another run after a prune.
  const store = (): RunStore => new RunStore(engine, environment);
  return {
    data: (due) => readData(engine, due, environment),
    events: async (after) =>
      restoreEvents(engine.store, id, await engine.store.events(id, after), environment),
    append: async (lease, length, events, changes) => store().append(lease, length, events, changes),
    giveUp: (lease, error) => giveUp(engine, lease, withSafeMessage(error, environment)),
    inbox: (after) => store().inbox(id, after),
    conceal: (message) => environment.conceal(message),
    reveal(message) {
      // A copy, so that what one message lacks does not count against the next.
      const copy = environment.declaring([]);
      const revealed = copy.reveal(message);
      checkVariables(id, [], copy);
      return revealed;
    },
  };
}
