import { load, type Runtime } from "@graph/runtime";
import { GraphError } from "@graph/spec/errors";
import { usageError } from "../errors.ts";
import type { ExitCode } from "../exit-code.ts";
import type { DriveFlags } from "../flags.ts";
import { parseAnswers } from "../inputs/answers.ts";
import { answersWithFiles, patchWithFiles } from "../inputs/media.ts";
import { announceKept } from "../running/announce.ts";
import { drive } from "../running/drive.ts";
import { inFolderOf } from "../running/folder.ts";
import { LOAD_OPTIONS } from "../running/load-options.ts";

interface Flags extends DriveFlags {
  answer?: string[];
  set?: string[];
  graph?: string;
  thread?: string;
  namespace?: string;
}

export default async function resume(given: string | undefined, flags: Flags): Promise<ExitCode> {
  if ((given === undefined) === (flags.thread === undefined))
    throw usageError('Give either a run\'s id or --thread. "graph runs list" shows both.');
  return drive(flags, async (runtime, hooks) => {
    const id = given ?? (await currentRun(runtime, flags));
    if (flags.temporal) await checkIsOnTemporal(runtime, id, flags);
    if (given !== undefined && flags.namespace !== undefined)
      await checkNamespace(runtime, id, flags.namespace);
    const { waiting = [] } = flags.answer ? await runtime.get(id) : {};
    const answers = flags.answer && answersWithFiles(parseAnswers(flags.answer, waiting), waiting);
    const set = flags.set && patchWithFiles(await runtime.plan(id), flags.set);
    await announceKept(runtime, id, flags);
    const graph = flags.graph === undefined ? undefined : await load(flags.graph, LOAD_OPTIONS);
    if (graph && !graph.code?.inline)
      throw usageError(
        `--graph takes a *.graph.ts, for its code. A run keeps its plan. To go on with an edited graph: graph runs fork ${id} --from NODE --graph ${flags.graph}`,
      );
    return inFolderOf(runtime, id, () => runtime.resume(id, { ...answers, set, graph, ...hooks }));
  });
}

/** A run stays where it started. GRAPH_TEMPORAL only says where new ones go. */
async function checkIsOnTemporal(runtime: Runtime, id: string, { temporal }: Flags): Promise<void> {
  if (temporal === process.env.GRAPH_TEMPORAL) return;
  const [start] = await runtime.events(id);
  const runs = await runtime.list({ graph: start?.event === "run_start" ? start.graph : undefined });
  if (runs.find((run) => run.id === id)?.executor !== undefined) return;
  throw usageError(
    `Run ${id} began on this machine, and cannot move to Temporal. Resume it without --temporal, or copy it there: graph runs fork ${id} --from NODE --temporal ${temporal}`,
  );
}

/** The run that occupies the thread, or else its latest. */
async function currentRun(runtime: Runtime, { thread, namespace = "default" }: Flags): Promise<string> {
  for (const status of ["paused", "running", undefined] as const) {
    const [run] = await runtime.list({ thread, namespace, status, limit: 1 });
    if (run) return run.id;
  }
  throw new GraphError(
    "unknown-run",
    `There is no run on the thread "${thread}" in the namespace "${namespace}".`,
  );
}

async function checkNamespace(runtime: Runtime, id: string, namespace: string): Promise<void> {
  if ((await runtime.list({ namespace })).some((run) => run.id === id)) return;
  throw new GraphError("unknown-run", `There is no run "${id}" in the namespace "${namespace}".`);
}
