import { GraphError } from "@graph/spec/plan";
import { resolve } from "pathe";
import type { Compiled } from "../compile.ts";
import { applyEdits } from "./apply.ts";
import { type Change, findEdits } from "./changes.ts";
import { Folder } from "./disk.ts";

export interface Written {
  /** Empty if the folder was up to date. */
  changes: Change[];
  /** Hand-written or edited files that the graphs have just stopped using. They are left where they are. */
  unused: string[];
}

/** Writes take turns, since each starts from the manifest that the last one left. */
let last: Promise<unknown> = Promise.resolve();

/** Brings the output folder of these graphs up to date. With `dryRun` it only says what would change. */
export function write(compiled: readonly Compiled[], { dryRun = false } = {}): Promise<Written> {
  const written = last.then(async () => {
    const [{ out } = { out: undefined }] = compiled;
    if (out === undefined) return { changes: [], unused: [] };
    if (compiled.some((each) => resolve(each.out) !== resolve(out)))
      throw new GraphError("invalid-call", "Graphs that are written together must have one output folder.");
    const { edits, unused } = await findEdits(new Folder(out), compiled);
    if (!dryRun && edits.length > 0) applyEdits(out, edits);
    return { changes: edits.map(({ action, path, kind }) => ({ action, path, kind })), unused };
  });
  last = written.catch(() => {});
  return written;
}
