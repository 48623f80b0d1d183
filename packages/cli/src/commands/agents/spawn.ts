import { join, resolve } from "node:path";
import { Option } from "commander";
import { type FollowerFlags, leaderHere, needLeader, tell } from "../../agents/follower.ts";
import { SPAWN_FLAGS } from "../../agents/spawn-flags.ts";
import { usageError } from "../../errors.ts";
import { EXIT, type ExitCode } from "../../exit-code.ts";
import { print, printJson } from "../../print/streams.ts";

/** The leader may be in another folder. */
const PATHS =
  /^(inputs|output|system|stream_output|tool_output|excluded_from_summary|allow_paths|compression_db_path|graph)$/;

export default async function spawn(
  name: string,
  folder: string | undefined,
  flags: FollowerFlags & Record<string, unknown>,
): Promise<ExitCode> {
  const config: Record<string, unknown> = {};
  // On another machine, a path starts from that leader's working folder.
  const isElsewhere = flags.host !== undefined && flags.host !== (await leaderHere())?.host;
  const pathOf = isElsewhere ? join : resolve;
  for (const [spelling, path, kind] of SPAWN_FLAGS) {
    const given = flags[new Option(spelling).attributeName()];
    if (given === undefined) continue;
    const placed = (text: string): string => (PATHS.test(path) ? pathOf(text) : text);
    const [key = "", inner] = path.split(".");
    let value: unknown = true;
    if (kind === "list")
      value = [
        config[key] ?? [],
        String(given)
          .split(",")
          .map((item) => item.trim())
          .filter(Boolean)
          .map(placed),
      ].flat();
    else if (kind === "text") value = placed(String(given));
    else if (kind === "number") value = Number(given);
    if (Number.isNaN(value)) throw usageError(`${new Option(spelling).long} takes a number, not "${given}".`);
    config[key] = inner ? { ...(config[key] as object), [inner]: value } : value;
  }
  if (folder !== undefined) {
    config.inputs ??= [pathOf(folder, "input")];
    config.output ??= [pathOf(folder, "output")];
    config.system ??= [pathOf(folder, "system")];
  }
  await needLeader(flags);
  await tell({ SpawnAgent: { name, config } });
  if (flags.json) printJson({ ok: true, name });
  else print(`Spawned ${name}. It runs until the next reload or shutdown.`);
  return EXIT.done;
}
