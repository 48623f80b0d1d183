import { checkOptions, GraphError } from "@graph/spec/errors";
import { resolve } from "pathe";
import type { Compiled } from "../compile.ts";
import { applyEdits } from "./apply.ts";
import { type Change, findEdits } from "./changes.ts";
import { OutputFolder } from "./disk.ts";

export interface Written {
  /** Empty if the folder was up to date. */
  changes: Change[];
  /** Hand-written or edited files that the graphs have just stopped using. They are left where they are. */
  unused: string[];
}

/**
 * Brings the output folder of these graphs up to date. With `dryRun` it only says what would change. It never yields
 * between reading the manifest and writing it, so the writes of one process cannot overlap.
 */
export async function write(
  compiled: readonly Compiled[],
  options: { dryRun?: boolean } = {},
): Promise<Written> {
  checkOptions("write()", options, ["dryRun"]);
  const out = compiled[0]?.out;
  if (out === undefined) return { changes: [], unused: [] };
  if (compiled.some((each) => resolve(each.out) !== resolve(out)))
    throw new GraphError("invalid-call", "Graphs that are written together must have one output folder.");
  const { edits, unused } = findEdits(new OutputFolder(out), compiled);
  if (!options.dryRun && edits.length > 0) applyEdits(out, edits);
  return { changes: edits.map(({ action, path, kind }) => ({ action, path, kind })), unused };
}
