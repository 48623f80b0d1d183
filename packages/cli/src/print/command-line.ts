import { existsSync, realpathSync } from "node:fs";
import { basename, delimiter, dirname, isAbsolute, join, relative, sep } from "node:path";
import { quote } from "@graph/runtime/internal";

// Commands that are printed for a person to paste into a POSIX shell, or on Windows into PowerShell.

/** Relative if it lies inside the working folder. */
export function shortPath(path: string): string {
  const inside = relative(".", path);
  return inside.startsWith("..") || isAbsolute(inside) ? path : inside;
}

function isOnPath(script: string): boolean {
  // npm and npx add these folders, which the person's own shell does not have.
  const isBorrowed = (folder: string): boolean =>
    process.env.npm_execpath !== undefined && folder.endsWith(join("node_modules", ".bin"));
  const found = (process.env.PATH ?? "")
    .split(delimiter)
    .filter((folder) => !isBorrowed(folder))
    .map((folder) => join(folder, "graph"))
    .find((path) => existsSync(path));
  return found !== undefined && realpathSync(found) === realpathSync(script);
}

/** The words that start this same program again. */
function launcher(): string[] {
  const [, script = ""] = process.argv;
  if (!existsSync(script) || isOnPath(script)) return ["graph"];
  const path = shortPath(script);
  if (basename(script) !== "graph") return ["node", ...process.execArgv, path];
  return [dirname(path) === "." ? `.${sep}${path}` : path];
}

let start: string[] | undefined;

export function commandLine(...args: string[]): string {
  start ??= launcher();
  return [...start, ...args].map(quote).join(" ");
}
