import type { JsonObject } from "@graph/spec/plan";
import { keptScript } from "../mock/kept.ts";
import { hashOf } from "../program.ts";
import type { Engine, Opened } from "./engine.ts";
import type { DriveOptions } from "./options.ts";

export interface ResumeChanges {
  set?: JsonObject;
  mock?: JsonObject;
}

/** What a resume brings to a run, and a warning if its file has changed, which it does not bring. */
export async function changesOnResume(
  engine: Engine,
  { run, program, journal }: Opened,
  { env }: DriveOptions,
  set: JsonObject | undefined,
): Promise<{ changes: ResumeChanges; warning?: string }> {
  const { file } = run.start;
  const onDisk =
    file &&
    (await engine.load(file).then(
      ({ plan }) => hashOf(plan),
      () => "gone",
    ));
  const mock = engine.scriptToKeep(program, env);
  const isNewScript = mock && JSON.stringify(mock) !== JSON.stringify(keptScript(journal));
  const changes = { ...(set && { set }), ...(isNewScript && { mock }) };
  if (!onDisk || onDisk === program.hash) return { changes };
  return {
    changes,
    warning: `${file} has changed since this run began. The run goes on with the graph that it began with. To use the file, fork the run onto it.`,
  };
}
