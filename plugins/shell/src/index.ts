import type { Tool } from "@graph/runtime";
import { describeAllowed, openShell, type ShellConfig } from "./shell.ts";

export { openShell, type ProgramResult, type Shell, type ShellConfig } from "./shell.ts";

export default function shell(
  config: ShellConfig,
  context?: { dir: string },
): { apiVersion: 1; tools: Tool[] } {
  const opened = openShell(config, context?.dir);
  const run: Tool = {
    name: "run",
    description: `Runs a program, and gives its stdout, stderr and exit code. There is no shell: quotes, pipes, wildcards and variables are plain text. Allowed: ${describeAllowed(config.allow)}.`,
    input: {
      type: "object",
      properties: {
        program: { type: "string", minLength: 1 },
        args: { type: "array", items: { type: "string" } },
        stdin: { type: "string" },
      },
      required: ["program"],
      additionalProperties: false,
    },
    run: (args, { signal }) => opened.run(args, signal),
  };
  return { apiVersion: 1, tools: [run] };
}
