import { closeSync, openSync, readSync, type Stats, statSync } from "node:fs";
import { basename, delimiter, isAbsolute, resolve } from "node:path";
import { messageOf } from "@graph/spec/errors";
import { asTheSystemReads } from "./node-spawn.ts";

interface Start {
  program: string;
  cwd?: string;
  env?: Readonly<Record<string, string | undefined>>;
  /** For a name that seems to hold its arguments. */
  argumentsAdvice?: string;
}

function statOf(path: string): Stats | undefined {
  try {
    return statSync(path);
  } catch {
    return undefined;
  }
}

function locate({ program, cwd = ".", env }: Start): string | undefined {
  const folders = /[/\\]/.test(program)
    ? ["."]
    : (asTheSystemReads(env).PATH ?? "").split(delimiter).filter(Boolean);
  return folders.map((folder) => resolve(cwd, folder, program)).find(statOf);
}

function firstLine(path: string): string {
  try {
    const [file, head] = [openSync(path, "r"), Buffer.alloc(256)];
    try {
      return head.toString("utf8", 0, readSync(file, head)).replace(/\n.*/s, "");
    } finally {
      closeSync(file);
    }
  } catch {
    return "";
  }
}

/** Why `spawn` failed, and the fix. Its own error says ENOENT for a missing folder, program or interpreter alike. */
export function explainStartFailure(error: unknown, start: Start): string {
  const { program, cwd, argumentsAdvice = 'Put its arguments in "args".' } = start;
  if (cwd !== undefined && !statOf(cwd)?.isDirectory())
    return `There is no folder "${cwd}" to run "${program}" in.`;
  const cannot = (reason: string): string => `Cannot run "${program}": ${reason}.`;
  const { code } = error as NodeJS.ErrnoException;
  if (code === "E2BIG") return cannot("its arguments or variables are too long. Use stdin or a file");
  const path = locate(start);
  if (path === undefined) {
    if (code !== "ENOENT" && code !== "ENOTDIR") return cannot(messageOf(error));
    const hasArguments = (isAbsolute(program) ? basename(program) : program).includes(" ");
    return `There is no program "${program}". ${hasArguments ? argumentsAdvice : "Install it, or give its path."}`;
  }
  if (!statOf(path)?.isFile()) return cannot("it is not a file");
  if (code === "EACCES") return cannot('it is not executable. Try "chmod +x" on it');
  const line = code === "ENOENT" ? firstLine(path) : "";
  if (!line.startsWith("#!")) return cannot(messageOf(error));
  return line.endsWith("\r")
    ? cannot("its first line ends in CRLF. Save it with LF line endings")
    : cannot(`the interpreter in its first line, "${line}", is not installed`);
}
