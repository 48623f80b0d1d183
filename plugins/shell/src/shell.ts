import { resolve } from "node:path";
import { checkConfig, GraphError, runCommand } from "@graph/runtime";
import { Clipped } from "./clipped.ts";
import { environmentFor } from "./environment.ts";

export interface ShellConfig {
  /** Each is a program, or a list of a program and the arguments that must come first. True allows any. */
  allow: true | (string | string[])[];
  /** The folder that programs run in. Default: the graph's. */
  cwd?: string;
  /** Variables to set. Of the process's own, a program gets only the likes of PATH and HOME. */
  env?: Record<string, string>;
  /** In seconds. Default 60. */
  timeout?: number;
  /** The most that is kept of stdout, and of stderr. Default 20,000. */
  max_chars?: number;
}

export interface ProgramResult {
  stdout: string;
  stderr: string;
  code: number;
}

export interface Shell {
  /** A code other than 0 is a result, not an error. */
  run(
    call: { program: string; args?: string[]; stdin?: string },
    signal?: AbortSignal,
  ): Promise<ProgramResult>;
}

export function describeAllowed(allow: ShellConfig["allow"]): string {
  if (allow === true) return "any program";
  const describe = ([program, ...args]: string[]): string =>
    args.length === 0 ? `${program}` : `${program} with args that start ${JSON.stringify(args)}`;
  return allow.map((entry) => describe([entry].flat())).join("; ");
}

/** `dir` is the folder that a relative `cwd` starts from. */
export function openShell(config: ShellConfig, dir: string = "."): Shell {
  const entry = { type: ["string", "array"], minLength: 1, minItems: 1, items: { type: "string" } };
  const { allow, cwd, env, timeout, max_chars } = checkConfig<Required<ShellConfig>>(
    "shell",
    config,
    {
      allow: config?.allow === true ? {} : { type: "array", minItems: 1, items: entry },
      cwd: { type: "string", default: "." },
      env: { type: "object", additionalProperties: { type: ["string", "number", "boolean"] }, default: {} },
      timeout: { type: "number", exclusiveMinimum: 0, maximum: 86_400, default: 60 },
      max_chars: { type: "integer", minimum: 100, default: 20_000 },
    },
    ["allow"],
  );
  const isAllowed = (argv: string[]): boolean =>
    allow === true || allow.some((start) => [start].flat().every((word, at) => word === argv[at]));
  const folder = resolve(dir, cwd);

  return {
    async run({ program, args = [], stdin }, signal) {
      const argv = [program, ...args];
      if (!isAllowed(argv)) {
        const advice = `Give "program" and "args" apart. Allowed: ${describeAllowed(allow)}.`;
        throw new GraphError("not-allowed", `This use of "${program}" is not allowed. ${advice}`);
      }
      if (argv.some((word) => word.includes("\0")))
        throw new GraphError("invalid-arguments", "An argument cannot hold a NUL character.");

      const printed = { stdout: new Clipped(max_chars), stderr: new Clipped(max_chars) };
      const output = (): Omit<ProgramResult, "code"> => ({
        stdout: printed.stdout.finish(),
        stderr: printed.stderr.finish(),
      });
      const deadline = AbortSignal.timeout(Math.ceil(timeout * 1000));
      try {
        const { code } = await runCommand(
          {
            argv,
            stdin,
            cwd: folder,
            env: environmentFor(env),
            onOutput: (to, bytes) => printed[to].add(bytes),
          },
          signal ? AbortSignal.any([signal, deadline]) : deadline,
        );
        return { ...output(), code };
      } catch (error) {
        if (error !== deadline.reason) throw error;
        const sofar = Object.values(output()).filter(Boolean).join("\n");
        const problem = `"${program}" was stopped after ${timeout} s.`;
        throw new GraphError("timeout", sofar ? `${problem} It had printed:\n${sofar}` : problem);
      }
    },
  };
}
