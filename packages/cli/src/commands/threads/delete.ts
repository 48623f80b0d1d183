import { EXIT, type ExitCode } from "../../exit-code.ts";
import { print, printJson } from "../../print/streams.ts";
import { inFolderOf } from "../../running/folder.ts";
import { supervise } from "../../running/supervise.ts";
import { type ThreadFlags, withThreads } from "../../running/threads.ts";

export default async function remove(id: string, flags: ThreadFlags): Promise<ExitCode> {
  await withThreads(flags, async (runtime, place) => {
    // A thread that cannot be read must still be deleted.
    const { run } = await runtime.threads.get(id, place).catch(() => ({ run: undefined }));
    const work = (): Promise<void> => runtime.threads.delete(id, place);
    // If no process holds the run that has the thread, its `finally` runs in this one.
    await (run ? supervise(() => inFolderOf(runtime, run.id, work)) : work());
  });
  if (flags.json) printJson({ deleted: id });
  else print(`Deleted the thread "${id}" and its runs.`);
  return EXIT.done;
}
