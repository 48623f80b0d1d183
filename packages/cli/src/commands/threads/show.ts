import { EXIT, type ExitCode } from "../../exit-code.ts";
import { print, printable, printJson } from "../../print/streams.ts";
import { threadLines } from "../../print/thread.ts";
import { type ThreadFlags, withThreads } from "../../running/threads.ts";

export default async function show(id: string, flags: ThreadFlags & { full?: boolean }): Promise<ExitCode> {
  const thread = await withThreads(flags, ({ threads }, place) => threads.get(id, place));
  if (flags.json) printJson(thread);
  // Through a pipe too, since that is mostly to a pager. The exact text is in the JSON.
  else print(printable(threadLines(thread, flags.full).join("\n")));
  return EXIT.done;
}
