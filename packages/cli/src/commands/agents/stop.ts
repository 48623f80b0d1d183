import { checkLeader, type FollowerFlags, NO_LEADER, tryToTell } from "../../agents/follower.ts";
import { EXIT, type ExitCode } from "../../exit-code.ts";
import { print, printJson } from "../../print/streams.ts";

export default async function stop(agent: string, { config, json }: FollowerFlags): Promise<ExitCode> {
  await checkLeader({ config });
  const result = await tryToTell<{ stopped: boolean }>({ StopAgent: agent });
  if (json) printJson({ ok: true, stopped: result?.stopped ?? false });
  else if (!result) print(NO_LEADER);
  else print(result.stopped ? `Stopped the turn of ${agent}.` : `${agent} had no turn to stop.`);
  return EXIT.done;
}
