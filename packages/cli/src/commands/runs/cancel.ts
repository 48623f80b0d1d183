import { GraphError } from "@graph/spec/errors";
import { EXIT, type ExitCode } from "../../exit-code.ts";
import type { RuntimeFlags } from "../../flags.ts";
import { print, printJson } from "../../print/streams.ts";
import { Reporter } from "../../progress/reporter.ts";
import { inFolderOf } from "../../running/folder.ts";
import { withRuntime } from "../../running/runtime.ts";
import { supervise } from "../../running/supervise.ts";

export default async function cancel(id: string, flags: RuntimeFlags): Promise<ExitCode> {
  // If no process holds the run, its `finally` runs in this one.
  const reporter = await Reporter.open(flags);
  const result = await withRuntime(flags, (runtime) =>
    supervise(() =>
      inFolderOf(runtime, id, () =>
        runtime.cancel(id, { onEvent: (event, run) => reporter.hear(event, run) }),
      ),
    ).finally(() => reporter.rest()),
  );
  if (result.status !== "cancelled")
    throw new GraphError("run-ended", `Run ${id} had ended already, as ${result.status}.`);
  if (flags.json) printJson(result);
  else print(`Run ${id} is cancelled.`);
  return EXIT.done;
}
