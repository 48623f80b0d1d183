import { delimiter, isAbsolute } from "node:path";

/** The variables that programs need to work at all. The rest may hold keys, which a model could have a program print. */
const PASSED_ON =
  /^(HOME|USER|LOGNAME|LANG|LC_\w+|TZ|TMPDIR|TEMP|TMP|PATHEXT|SYSTEMROOT|SYSTEMDRIVE|USERPROFILE|(LOCAL)?APPDATA)$/i;

export function environmentFor(added: Record<string, string>): Record<string, string | undefined> {
  // With a relative folder on the path, a file that a model wrote could stand in for an allowed program.
  const folders = (process.env.PATH ?? "").split(delimiter).filter((folder) => isAbsolute(folder));
  return {
    ...Object.fromEntries(Object.entries(process.env).filter(([name]) => PASSED_ON.test(name))),
    PATH: folders.join(delimiter) || undefined,
    ...added,
  };
}
