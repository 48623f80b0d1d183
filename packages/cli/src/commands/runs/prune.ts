import type { RunFilter } from "@graph/runtime";
import { usageError } from "../../errors.ts";
import { EXIT, type ExitCode } from "../../exit-code.ts";
import type { StoreFlags } from "../../flags.ts";
import { plural } from "../../print/format.ts";
import { print, printJson } from "../../print/streams.ts";
import { withRuntime } from "../../running/runtime.ts";

interface Flags extends StoreFlags, RunFilter {
  olderThan?: number;
  all?: boolean;
}

export default async function prune(flags: Flags): Promise<ExitCode> {
  const { olderThan, all, status, graph, thread, namespace } = flags;
  if (olderThan === undefined && !all)
    throw usageError("Say which runs to remove: --older-than 30d, or --all.");
  const before = olderThan === undefined ? undefined : Date.now() - olderThan;
  const removed = await withRuntime(flags, (runtime) =>
    runtime.prune({ before, status, graph, thread, namespace }),
  );
  if (flags.json) printJson({ removed });
  else
    print(`Removed ${plural(removed.length, "run")}. Running and paused runs, threads and memory are kept.`);
  return EXIT.done;
}
