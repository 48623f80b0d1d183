import { load } from "@graph/runtime";
import type { ExitCode } from "../../exit-code.ts";
import type { DriveFlags } from "../../flags.ts";
import { announceKept } from "../../running/announce.ts";
import { drive } from "../../running/drive.ts";
import { inFolderOf } from "../../running/folder.ts";
import { LOAD_OPTIONS } from "../../running/load-options.ts";

interface Flags extends DriveFlags {
  from: string;
  graph?: string;
  id?: string;
}

export default function fork(original: string, flags: Flags): Promise<ExitCode> {
  const { from, id } = flags;
  return drive(flags, async (runtime, hooks) => {
    await announceKept(runtime, original, flags);
    const graph = flags.graph === undefined ? undefined : await load(flags.graph, LOAD_OPTIONS);
    return inFolderOf(runtime, original, () => runtime.fork(original, { from, graph, id, ...hooks }));
  });
}
