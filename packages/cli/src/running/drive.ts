import type { Listener, RunResult, Runtime } from "@graph/runtime";
import { errorInfo, GraphError } from "@graph/spec/errors";
import { advised, hasCode, usageError } from "../errors.ts";
import { EXIT, type ExitCode } from "../exit-code.ts";
import type { DriveFlags } from "../flags.ts";
import { canAsk, converse, type Hooks } from "../people/converse.ts";
import { resumeCommand } from "../people/instructions.ts";
import { note, noteError } from "../print/streams.ts";
import { Reporter } from "../progress/reporter.ts";
import { announce } from "./announce.ts";
import { inFolderOf } from "./folder.ts";
import { mediaOf, prepareFolder, type WrittenMedia, writeMedia } from "./out.ts";
import { exitCodeOf, explainOutcome } from "./outcome.ts";
import { reportOf } from "./report.ts";
import { withRuntime } from "./runtime.ts";
import { isKept } from "./store.ts";
import { supervise } from "./supervise.ts";
import { checkWritable, writeTrace } from "./trace.ts";

/** What `run`, `resume` and `runs fork` share: progress, signals, questions, the trace and the report. */
export async function drive(
  flags: DriveFlags,
  begin: (runtime: Runtime, hooks: Hooks) => Promise<RunResult>,
): Promise<ExitCode> {
  if (flags.trace !== undefined && flags.trace === flags.viz)
    throw usageError("--trace and --viz need a file each.");
  for (const path of [flags.trace, flags.viz]) if (path !== undefined) await checkWritable(path);
  if (flags.out !== undefined) await prepareFolder(flags.out);
  const reporter = await Reporter.open(flags);
  let runId: string | undefined;
  let isInterrupted = false;

  const onEvent: Listener = (event, run) => {
    if (runId === undefined) announce(flags);
    runId = run.id;
    reporter.hear(event, run);
  };

  async function toEnd(runtime: Runtime, signal: AbortSignal): Promise<RunResult> {
    const hooks = { signal, onEvent };
    let result = await begin(runtime, hooks);
    while (result.status === "paused" && result.waiting.length > 0 && canAsk(flags)) {
      reporter.rest();
      for (const { path } of (await writeOut(runtime, result, flags)).files) note(`Wrote ${path}`);
      const next = await inFolderOf(runtime, result.id, () => converse(runtime, result, hooks));
      if (!next) break;
      result = next;
    }
    isInterrupted = signal.aborted;
    return result;
  }

  return withRuntime(flags, async (runtime) => {
    const result = await supervise((signal) => toEnd(runtime, signal))
      .finally(() => reporter.rest())
      .catch((error) => {
        // Another process that has taken the run over needs no help.
        const canResume = GraphError.is(error) && isKept(flags) && !hasCode(error as unknown, "lease-lost");
        throw canResume && runId ? advised(error, `To go on: ${resumeCommand(runId, flags)}`) : error;
      });
    const isTraced = await trace(runtime, result, flags);
    const { files, isWritten } = await writeOut(runtime, result, flags);
    const report = flags.json ? await reportOf(runtime, result, "json", flags) : result;
    reporter.printResult(result, flags.out === undefined ? report : { ...(report as object), files });
    explainOutcome(result, flags);
    if (!flags.quiet && !flags.json) for (const { path } of files) note(`Wrote ${path}`);
    if (
      // A resume would go on from a failure or a plain pause.
      (result.ok || (result.status === "paused" && result.waiting.every(({ kind }) => kind !== "pause"))) &&
      isKept(flags) &&
      (flags.out === undefined ? !flags.quiet && !flags.json : !isWritten) &&
      mediaOf(result).length > 0
    )
      note(
        `To write its media to a folder: ${resumeCommand(result.id, { ...flags, out: undefined }, "--out", "DIR")}`,
      );
    return isTraced && isWritten ? exitCodeOf(result, isInterrupted) : EXIT.failed;
  });
}

/** A trace or a diagram that cannot be written must not cost the result. */
async function trace(runtime: Runtime, result: RunResult, flags: DriveFlags): Promise<boolean> {
  try {
    if (flags.trace !== undefined)
      await writeTrace(flags.trace, await reportOf(runtime, result, "trace", flags));
    if (flags.viz !== undefined)
      await (await import("./diagram.ts")).writeDiagram(flags.viz, runtime, result.id);
    return true;
  } catch (error) {
    noteError(errorInfo(error, "unwritable-file"));
    return false;
  }
}

/** Nor must a file of media that cannot be. */
async function writeOut(
  runtime: Runtime,
  result: RunResult,
  { out }: DriveFlags,
): Promise<{ files: WrittenMedia[]; isWritten: boolean }> {
  const files: WrittenMedia[] = [];
  try {
    if (out !== undefined) for await (const file of writeMedia(runtime, result, out)) files.push(file);
    return { files, isWritten: true };
  } catch (error) {
    noteError(errorInfo(error, "unwritable-file"));
    return { files, isWritten: false };
  }
}
