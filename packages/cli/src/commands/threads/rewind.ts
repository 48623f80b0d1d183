import { EXIT, type ExitCode } from "../../exit-code.ts";
import { plural } from "../../print/format.ts";
import { print, printJson } from "../../print/streams.ts";
import { type ThreadFlags, withThreads } from "../../running/threads.ts";

export default async function rewind(id: string, message: string, flags: ThreadFlags): Promise<ExitCode> {
  const thread = await withThreads(flags, async ({ threads }, place) => {
    await threads.rewind(id, message, place);
    return threads.get(id, place);
  });
  if (flags.json) printJson(thread);
  else print(`Rewound the thread "${id}". It now has ${plural(thread.messages.length, "message")}.`);
  return EXIT.done;
}
