import { checkLeader, type FollowerFlags, NO_LEADER, tryToTell } from "../../agents/follower.ts";
import { EXIT, type ExitCode } from "../../exit-code.ts";
import { print, printJson } from "../../print/streams.ts";

export default async function shutdown({ config, json }: FollowerFlags): Promise<ExitCode> {
  await checkLeader({ config });
  const stopped = (await tryToTell("Shutdown")) !== undefined;
  if (json) printJson({ ok: true, stopped });
  else print(stopped ? "The leader has shut down." : NO_LEADER);
  return EXIT.done;
}
