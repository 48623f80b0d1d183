import { type FollowerFlags, needLeader, tell } from "../../agents/follower.ts";
import { EXIT, type ExitCode } from "../../exit-code.ts";
import { note, print, printJson } from "../../print/streams.ts";

export default async function run(
  agent: string,
  message: string | undefined,
  flags: FollowerFlags & { quiet?: boolean },
): Promise<ExitCode> {
  await needLeader(flags);
  const {
    text,
    run,
    isCut,
    files = [],
  } = await tell<{ text: string; run: string; isCut: boolean; files?: string[] }>({
    RunAgent: [agent, message ?? null, true],
  });
  if (flags.json) printJson({ ok: true, run, text, isCut, ...(files.length > 0 && { files }) });
  else {
    if (text !== "") print(text);
    for (const file of files) note(`Wrote ${file}`);
    if (isCut) note("The answer was cut off. Raise sampling.max_len.", "yellow");
    if (!flags.quiet) note(`${agent} answered in run ${run}.`, "dim");
  }
  return EXIT.done;
}
