import { GraphError } from "@graph/spec/errors";
import { featuresOf, type PlanNode } from "@graph/spec/plan";
import type { JournalEvent, RunStartEvent } from "../events.ts";
import { behaviourOf } from "../nodes/index.ts";
import type { Platform } from "../platform/platform.ts";
import type { Program } from "../program.ts";
import type { Environment } from "../secrets/environment.ts";

// A run goes on with the variables and in the folder that it began with, or not at all.

/** The variables that the run has been given so far. */
export function namesGiven(journal: readonly JournalEvent[]): string[] {
  return journal.flatMap(
    (event) => ((event.event === "run_start" || event.event === "run_resume") && event.env) || [],
  );
}

export function checkVariables(id: string, journal: readonly JournalEvent[], environment: Environment): void {
  const given = namesGiven(journal).filter((name) => !environment.wasGiven(name));
  if (given.length > 0) {
    throw new GraphError(
      "missing-env",
      `Run "${id}" was given its own ${given.join(", ")}, and never uses the process's. Pass "env" again, or give the runtime "envFor".`,
    );
  }
  if (environment.missing.length === 0) return;
  throw new GraphError(
    "missing-env",
    `Run "${id}" needs ${environment.missing.join(", ")}: its data or its thread holds that credential, of which the store has only the name. Set the variable, or pass it in "env" if it came from there.`,
  );
}

export function threadNeeds(thread: string, { missing }: Environment): GraphError {
  return new GraphError(
    "missing-env",
    `The thread "${thread}" holds the credential ${missing.join(", ")}, of which the store has only the name. Give the run that variable as the earlier turn had it, or use another thread.`,
  );
}

function mayUseFiles(node: PlanNode): boolean {
  const { tools = [], attach } = featuresOf(node);
  return tools.length > 0 || attach !== undefined || ["process", "code"].includes(behaviourOf(node).runs);
}

export async function checkFolder(
  platform: Platform,
  id: string,
  { cwd, dryRun }: RunStartEvent,
  { nodes }: Program,
): Promise<void> {
  if (
    cwd === undefined ||
    dryRun ||
    !nodes.some(({ plan }) => mayUseFiles(plan)) ||
    (await platform.isFolder(cwd))
  )
    return;
  throw new GraphError(
    "missing-folder",
    `Run "${id}" began in the folder ${cwd}, which is gone. Put it back, or a link in its place, or cancel the run.`,
  );
}
