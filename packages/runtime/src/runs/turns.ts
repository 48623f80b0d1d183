import type { ThreadEntry } from "../extensions/store.ts";
import type { Engine } from "./engine.ts";
import type { Opened } from "./reading.ts";
import { findRun } from "./reading.ts";

/** What others have added to a run's thread while it lay failed. Throws `thread-moved` if it cannot follow them. */
export async function turnsMissed(
  engine: Engine,
  { run, environment }: Pick<Opened, "run" | "environment">,
): Promise<{ turns?: ThreadEntry[] }> {
  // Version 1 let a run go on without them, so a paused one may have missed some too.
  if (run.thread === undefined || (run.status !== "failed" && run.start.version > 1)) return {};
  const { namespace, thread } = await findRun(engine, run.id);
  if (thread === undefined) return {};
  const turns = environment.reveal(
    (await engine.store.thread(namespace, thread)).slice(run.root.state.threadLength),
  );
  if (turns.length === 0) return {};
  run.root.state.checkTurns(turns);
  return { turns };
}
