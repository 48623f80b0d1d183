import { existsSync } from "node:fs";
import { DEFAULT_FOLDER } from "@graph/evals/internal";
import type { EraseResult } from "@graph/runtime";
import { EXIT, type ExitCode } from "../exit-code.ts";
import type { StoreFlags, TemporalFlags } from "../flags.ts";
import { plural } from "../print/format.ts";
import { note, noteError, print, printJson } from "../print/streams.ts";
import { withRuntime } from "../running/runtime.ts";
import { isUrl, shownStore } from "../running/store-address.ts";
import { supervise } from "../running/supervise.ts";

interface Flags extends StoreFlags, TemporalFlags {
  namespace: string;
  thread?: string;
}

export default async function erase(flags: Flags): Promise<ExitCode> {
  const { namespace, thread } = flags;
  const { erased, isOnTemporal, hasOthers } = await withRuntime(flags, async (runtime) => {
    const [last] = await runtime.list({ namespace, thread, limit: 1 });
    // A paused run's `finally` runs in this process.
    const erased = await supervise(() =>
      runtime.erase({ namespace, ...(thread !== undefined && { thread }) }),
    );
    const others = await runtime.list({ namespace, limit: 1 });
    return { erased, isOnTemporal: last?.executor !== undefined, hasOthers: others.length > 0 };
  });
  if (flags.json) printJson(erased);
  else print(summaryOf(erased, flags));

  if (thread !== undefined && erased.memoryWrites > 0 && hasOthers)
    note(
      "The namespace's other runs keep what they had read of that memory, until they are pruned or erased.",
    );
  if (existsSync(DEFAULT_FOLDER))
    note(
      `Evaluations are not erased. If their data has this text, take its rows out and delete ${DEFAULT_FOLDER}.`,
    );
  if (isOnTemporal) note("Temporal keeps its workflows' histories until its retention period ends.", "dim");
  if (isUrl(flags.store) && !isNothing(erased))
    note("PostgreSQL keeps deleted rows in its files until a vacuum.", "dim");
  if (erased.unreached.length === 0) return EXIT.done;
  noteError({
    code: "workflows-left",
    message: `Temporal could not be reached to end the workflows of these runs: ${erased.unreached.join(", ")}. They can store nothing more. End them with "temporal workflow terminate".`,
  });
  return EXIT.failed;
}

const isNothing = ({ runs, threads, memoryWrites }: EraseResult): boolean =>
  runs + threads + memoryWrites === 0;

function summaryOf(erased: EraseResult, { namespace, thread, store }: Flags): string {
  const place = `${thread === undefined ? "" : `the thread "${thread}" of `}the namespace "${namespace}"`;
  if (isNothing(erased)) return `Nothing matched ${place} in ${shownStore(store)}.`;
  const { runs, threads, memoryWrites } = erased;
  return `Erased ${place}: ${plural(runs, "run")}, ${plural(threads, "thread")} and ${plural(memoryWrites, "write")} to memory.`;
}
