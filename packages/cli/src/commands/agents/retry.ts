import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { type FollowerFlags, needLeader, tell } from "../../agents/follower.ts";
import { EXIT, type ExitCode } from "../../exit-code.ts";
import { print, printJson } from "../../print/streams.ts";

export default async function retry(
  agent: string,
  given: string[],
  flags: FollowerFlags & { fresh?: boolean },
): Promise<ExitCode> {
  await needLeader(flags);
  // The leader may work in another folder.
  const files = given.map((file) => (file.includes("/") && existsSync(file) ? resolve(file) : file));
  const { retried } = await tell<{ retried: string[] }>({ Retry: { agent, files, fresh: flags.fresh } });
  if (flags.json) printJson({ ok: true, retried });
  else if (retried.length === 0) print(`${agent} has no input that is set aside.`);
  else print(retried.map((path) => `${agent} will try ${path} again.`).join("\n"));
  return EXIT.done;
}
