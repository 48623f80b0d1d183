import type { Runtime } from "@graph/runtime";
import type { RuntimeFlags } from "../flags.ts";
import { shortPath } from "../print/command-line.ts";
import { note } from "../print/streams.ts";

const DRY_RUN = "Dry run: no model, code, command or tool is called.";

/** Says that the answers to come are not real, if the flags make it so. */
export function announce({ mock, dryRun, quiet }: RuntimeFlags): void {
  if (quiet) return;
  if (dryRun) note(DRY_RUN, "dim");
  else if (mock !== undefined)
    note(`No model is called: the answers are scripted in ${shortPath(mock)}`, "dim");
}

/** The same, if a stored run makes it so. */
export async function announceKept(runtime: Runtime, id: string, flags: RuntimeFlags): Promise<void> {
  if (flags.quiet || flags.dryRun) return;
  const events = await runtime.events(id);
  if (events.some((event) => "dryRun" in event)) note(DRY_RUN, "dim");
  else if (flags.mock === undefined && events.some((event) => "mock" in event))
    note("No model is called: the run keeps its mock script.", "dim");
}
