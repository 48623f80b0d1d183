import { GraphError } from "@graph/spec/errors";
import { cancelRun } from "../runs/cancel.ts";
import type { Engine } from "../runs/engine.ts";
import { findThread, occupantOf } from "./finding.ts";
import type { ThreadOptions } from "./types.ts";

export async function deleteThread(engine: Engine, id: string, options: ThreadOptions): Promise<void> {
  const { namespace, thread } = await findThread(engine, "threads.delete()", id, options);
  if (engine.options.dryRun)
    throw new GraphError("invalid-call", "A runtime for dry runs leaves threads alone, so it deletes none.");
  const occupant = await occupantOf(engine.store, { namespace, thread });
  if (occupant) await cancelRun(engine, occupant.id, {}).catch(() => undefined);
  await engine.store.erase({ namespace, thread });
}
