import type { ChildProcess, SpawnOptions } from "node:child_process";

type Variables = Readonly<Record<string, string | undefined>>;

export const isWindows: boolean = process.platform === "win32";

/** To Windows, `Path` and `PATH` are one variable, so the later must replace the earlier. */
export function asTheSystemReads(env: Variables = process.env): Variables {
  if (!isWindows) return env;
  return Object.fromEntries(Object.entries(env).map(([name, value]) => [name.toUpperCase(), value]));
}

/** It loads what it needs on demand, since most runs start no program. */
export function spawn(command: string, args: readonly string[], given: SpawnOptions): ChildProcess {
  const options = { ...given, env: asTheSystemReads(given.env) };
  if (!isWindows) return process.getBuiltinModule("node:child_process").spawn(command, args, options);

  // There, Node cannot start a `.cmd` file, such as `npm`, or a `#!` script.
  const require = process.getBuiltinModule("node:module").createRequire(import.meta.url);
  return require("cross-spawn")(command, args, options);
}
