import { checkLeader, type FollowerFlags, startInBackground, tryToTell } from "../../agents/follower.ts";
import { advised, hasCode } from "../../errors.ts";
import { EXIT, type ExitCode } from "../../exit-code.ts";
import { note, print, printJson } from "../../print/streams.ts";

export default async function reload({ config, json }: FollowerFlags): Promise<ExitCode> {
  await checkLeader({ config });
  const result = await tryToTell<{ warnings: string[]; hosts?: string[] }>("ReloadConfig").catch((error) => {
    throw hasCode(error, "invalid-config", "missing-file", "not-text")
      ? advised(error, "The leader goes on with the config that it had.")
      : error;
  });
  if (!result) await startInBackground(config);
  if (json) printJson({ ok: true, warnings: result?.warnings ?? [], hosts: result?.hosts });
  else if (result) {
    for (const warning of result.warnings) note(warning, "yellow");
    print(result.hosts ? `Config reloaded on ${result.hosts.join(", ")}.` : "Config reloaded.");
  }
  return EXIT.done;
}
