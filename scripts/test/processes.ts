import { type ExecFileOptions, execFile } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect } from "vitest";

export interface Printed {
  stdout: string;
  stderr: string;
}

/** Runs a program that must exit with `code`. If it does not, the failure shows what it printed. */
export async function run(
  [program = "", ...args]: string[],
  { code = 0, ...options }: ExecFileOptions & { code?: number },
): Promise<Printed> {
  const { exit, ...printed } = await new Promise<Printed & { exit: unknown }>((resolve) => {
    const child = execFile(program, args, { ...options, encoding: "utf8" }, (error, stdout, stderr) =>
      resolve({ exit: error ? (error.code ?? error.signal) : 0, stdout, stderr }),
    );
    child.stdin?.end();
  });
  expect(exit, `${[program, ...args].join(" ")}\n${printed.stdout}${printed.stderr}`).toBe(code);
  return printed;
}

export function writeFiles(folder: string, files: Record<string, string>): void {
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text);
  }
}
