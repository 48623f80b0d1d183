import type { RunFilter } from "@graph/runtime";
import { EXIT, type ExitCode } from "../../exit-code.ts";
import type { StoreFlags } from "../../flags.ts";
import { table, timestamp } from "../../print/format.ts";
import { note, print, printJson } from "../../print/streams.ts";
import { withRuntime } from "../../running/runtime.ts";
import { shownStore } from "../../running/store-address.ts";

export default async function list(
  flags: StoreFlags & RunFilter & { id?: string; limit: number },
): Promise<ExitCode> {
  const { status, graph, thread, namespace, mode, id: idPrefix, forkOf, since, until, limit } = flags;
  const found = await withRuntime(flags, (runtime) =>
    runtime.list({
      status,
      graph,
      thread,
      namespace,
      mode,
      idPrefix,
      forkOf,
      since,
      until,
      limit: limit + 1,
    }),
  );
  const runs = found.slice(0, limit);
  if (flags.json) printJson(runs);
  else if (runs.length === 0) note(`No runs found in ${shownStore(flags.store)}.`);
  else {
    const rows = runs.map((run) => [
      run.id,
      run.graph,
      run.mode === "real" ? run.status : `${run.status} (${run.mode})`,
      timestamp(run.createdAt),
      run.thread ?? "",
    ]);
    const hasThreads = runs.some((run) => run.thread !== undefined);
    print(table([["ID", "GRAPH", "STATUS", "STARTED", hasThreads ? "THREAD" : ""], ...rows]).join("\n"));
  }
  if (found.length > limit) note(`These are the newest ${limit}. Raise --limit for more.`, "dim");
  return EXIT.done;
}
