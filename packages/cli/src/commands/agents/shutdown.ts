import { checkLeader, type FollowerFlags, NO_LEADER, tryToTell } from "../../agents/follower.ts";
import { usageError } from "../../errors.ts";
import { EXIT, type ExitCode } from "../../exit-code.ts";
import { note, print, printJson } from "../../print/streams.ts";

export default async function shutdown({
  config,
  json,
  host,
  all,
}: FollowerFlags & { host?: string; all?: boolean }): Promise<ExitCode> {
  if (all && host !== undefined) throw usageError("Give either --host or --all.");
  await checkLeader({ config });
  const result = await tryToTell<{ hosts: string[]; warnings: string[] } | null>({ Shutdown: { host, all } });
  const [stopped, warnings] = [result !== undefined, result?.warnings ?? []];
  if (json) printJson({ ok: warnings.length === 0, stopped, ...result });
  else if (result) {
    for (const each of result.hosts) print(`The leader of ${each} has shut down.`);
    for (const warning of warnings) note(warning, "yellow");
    if (!all && host === undefined) note("Other hosts go on. Use --all to stop them too.", "dim");
  } else print(stopped ? "The leader has shut down." : NO_LEADER);
  return warnings.length === 0 ? EXIT.done : EXIT.failed;
}
