import { isSamePlan } from "@graph/spec/plan";
import type { RunResumeEvent } from "../events.ts";
import { keptScript } from "../mock/kept.ts";
import type { Engine } from "./engine.ts";
import { modeOf } from "./mode.ts";
import { namesGiven } from "./preconditions.ts";
import type { ReplayedRun } from "./reading.ts";

export type ResumeChanges = Omit<RunResumeEvent, "event" | "at">;

/** The runtime's script, if the run is to go on with that. */
export function newScript(
  { modes }: Engine,
  { run, program, journal }: ReplayedRun,
): Pick<ResumeChanges, "mock"> {
  const mock = modeOf(journal) === "real" || run.start.hasOwnScript ? undefined : modes.scriptFor(program);
  return mock && JSON.stringify(mock) !== JSON.stringify(keptScript(journal)) ? { mock } : {};
}

export function newVariables({ journal, environment }: ReplayedRun): Pick<ResumeChanges, "env"> {
  const known = new Set(namesGiven(journal));
  const env = environment.ownNames.filter((name) => !known.has(name));
  return env.length > 0 ? { env } : {};
}

/** A warning if the run's file has changed, which a resume does not bring. */
export async function fileWarning(
  engine: Engine,
  { run, program }: ReplayedRun,
): Promise<string | undefined> {
  const { file } = run.start;
  if (!file) return undefined;
  const { read = engine.extensions.platform.readText } = engine.options;
  const compare = async (): Promise<boolean> =>
    // A draft's path may be no file's, and `load` would take it as a name to look for.
    (await read(file)) !== undefined && isSamePlan(program.plan, (await engine.programs.load(file)).plan);
  const isSame = await compare().catch(() => false);
  if (isSame) return undefined;
  return `${file} has changed since this run began. The run goes on with the graph that it began with. To use the file, fork the run onto it.`;
}
