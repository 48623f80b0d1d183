import { print, printJson } from "./streams.ts";

/** By the key that `--json` gives each. */
type Steps = Record<string, [title: string, command: string]>;

/** Says which files were written, and what to type next. */
export function printNextSteps(files: string[], steps: Steps, json: boolean | undefined): void {
  const entries = Object.entries(steps);
  const next = Object.fromEntries(entries.map(([key, [, command]]) => [key, command]));
  const lines = entries.map(([, [title, command]]) => `${title}:\n  ${command}`);
  if (json) printJson({ files, next });
  else print(`Wrote ${files.join(", ")}.\n\n${lines.join("\n")}`);
}
