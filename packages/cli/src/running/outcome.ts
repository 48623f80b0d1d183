import type { RunResult } from "@graph/runtime";
import { EXIT, type ExitCode } from "../exit-code.ts";
import type { DriveFlags } from "../flags.ts";
import { forkCommand, instructions, resumeCommand } from "../people/instructions.ts";
import { costTable, unreported } from "../print/cost.ts";
import { plural, spent } from "../print/format.ts";
import { note, noteError } from "../print/streams.ts";
import { isKept } from "./store.ts";

/** A run keeps its graph, limits and model, so a resume would only meet these again. */
const LASTING = new Set([
  "budget-exceeded",
  "unpriced-model",
  "missing-model",
  "unknown-provider",
  "graph-failed",
]);

/** A namespace's budget is no part of the run, and may have room later. */
const RENEWS = /The budget of the namespace ".*" is /;

export function exitCodeOf({ status }: RunResult, isInterrupted: boolean): ExitCode {
  if (status === "ok" || status === "running") return EXIT.done;
  if (status === "paused") return EXIT.paused;
  return status === "cancelled" && isInterrupted ? EXIT.interrupted : EXIT.failed;
}

/** Says on stderr how the run stands, and what to do next. */
export function explainOutcome(result: RunResult, flags: DriveFlags): void {
  const { id, status, error, usage } = result;
  if (flags.cost) note(costTable(usage));
  switch (status) {
    case "ok": {
      const calls =
        usage.modelCalls > 0
          ? `: ${plural(usage.modelCalls, usage.isMock ? "mock call" : "model call")}, ${spent(usage)}`
          : "";
      if (!flags.quiet)
        note(`Run ${id} is done${calls}. ${flags.cost ? "" : unreported(usage)}`.trimEnd(), "dim");
      return;
    }
    case "running":
      note(`Another process holds run ${id}. It has taken the answer, and goes on with the run.`);
      return;
    case "cancelled":
      note(`Run ${id} was cancelled.`, "yellow");
      return;
    case "failed":
      if (error) noteError(error);
      note(`Run ${id} failed${error?.node ? ` at "${error.node}"` : ""}.`, "red");
      if (!isKept(flags) || !error?.node) return;
      if (!LASTING.has(error.code) || RENEWS.test(error.message))
        note(`To try again from there: ${resumeCommand(id, flags)}`);
      else if (error.code === "budget-exceeded")
        note(
          `To keep the results from before that node, edit the file and fork: ${forkCommand(id, flags, error.node)}`,
        );
      return;
    case "paused":
      note(`Run ${id} is paused.`, "yellow");
      note(
        isKept(flags)
          ? instructions(result, flags)
          : "With --store memory it is not kept, so it cannot be resumed.",
      );
  }
}
