import type { ExitCode } from "../../exit-code.ts";
import type { DriveFlags } from "../../flags.ts";
import { announceKept } from "../../running/announce.ts";
import { drive } from "../../running/drive.ts";

interface Flags extends DriveFlags {
  from: string;
  graph?: string;
  id?: string;
}

export default function fork(original: string, flags: Flags): Promise<ExitCode> {
  const { from, graph, id } = flags;
  return drive(flags, async (runtime, hooks) => {
    await announceKept(runtime, original, flags);
    return runtime.fork(original, { from, graph, id, ...hooks });
  });
}
