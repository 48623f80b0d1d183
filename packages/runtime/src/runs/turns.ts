import { GraphError } from "@graph/spec/errors";
import type { ThreadEntry } from "../extensions/writes.ts";
import { restore } from "../stores/restore.ts";
import { withoutRecord } from "../turns/record.ts";
import type { Engine } from "./engine.ts";
import { findRun, type ReplayedRun } from "./reading.ts";

/** What its failure and other runs have added to a run's thread. Throws `thread-moved` if it cannot follow them. */
export async function turnsMissed(
  engine: Engine,
  { run, environment }: Pick<ReplayedRun, "run" | "environment">,
): Promise<{ turns?: ThreadEntry[] }> {
  // Version 1 let a run go on without them, so a paused one may have missed some too.
  if (run.thread === undefined || (run.status !== "failed" && run.start.version > 1)) return {};
  const { namespace, thread } = await findRun(engine, run.id);
  if (thread === undefined) return {};
  const missed = await engine.store.thread(namespace, thread, undefined, run.root.state.threadLength);
  if (missed.length === 0) return {};
  if (missed.some(({ rewindsTo }) => rewindsTo !== undefined))
    throw new GraphError(
      "thread-moved",
      "The thread was rewound after this run began. Start a new run on it.",
    );
  const entries = missed.map(({ entry }) => withoutRecord(entry));
  const turns = await restore(engine.store, { namespace }, entries, environment);
  run.root.state.checkTurns(turns);
  return { turns };
}
