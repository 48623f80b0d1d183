import { GraphError } from "@graph/spec/errors";
import type { Tool, ToolSource } from "../extensions/tool.ts";
import { programVariables } from "../jobs/run-names.ts";
import type { Services } from "../jobs/services.ts";
import { mediaIdsIn } from "../media/ids.ts";
import { exitMessage } from "../nodes/exit-message.ts";
import { sleep } from "../platform/clock.ts";
import { readDescription } from "./description.ts";

const DEFAULT_TIMEOUT_MS = 60_000;
const DEFAULT_OUTPUT_BYTES = 1_000_000;

/** An `ag-tool-*` executable: it describes itself when asked, and each call is one process, from stdin to stdout. */
export function commandSource(services: Services): ToolSource {
  return {
    apiVersion: 1,
    kind: "command",
    async open(entry, { alias, dir, signal: closing }) {
      const { platform } = services.extensions;
      const program = String(entry.command);
      const path = /[/\\]/.test(program) ? platform.resolve(dir, program) : program;
      const timeoutMs = Number(entry.timeoutMs ?? DEFAULT_TIMEOUT_MS);
      const maxOutputBytes = Number(entry.max_output_bytes ?? DEFAULT_OUTPUT_BYTES);
      const running = new Set<Promise<unknown>>();

      async function execute(
        args: string[],
        stdin: string,
        stopped: AbortSignal,
        more = {},
      ): Promise<string> {
        const deadline = new AbortController();
        const signal = AbortSignal.any([stopped, closing, deadline.signal]);
        const tooSlow = `"${program}" did not finish within its timeout of ${timeoutMs / 1000} s.`;
        sleep(services.clock, timeoutMs, signal).then(
          () => deadline.abort(new GraphError("timeout", tooSlow)),
          () => {},
        );
        const env = { ...programVariables(services), ...more };
        const { cwd } = services;
        const ending = platform.runCommand(
          { argv: [path, ...args], stdin, cwd, env, maxOutputBytes },
          signal,
        );
        running.add(ending);
        const { stdout, stderr, code } = await ending.finally(() => {
          running.delete(ending);
          deadline.abort();
        });
        if (code === 0) return stdout;
        const printed = services.environment.hide(stderr.trim() || stdout.trim());
        throw new GraphError("command-failed", exitMessage([program, ...args].join(" "), code, printed));
      }

      const { givesMedia, ...described } = readDescription(
        program,
        await execute(["--describe"], "", closing),
      );
      const run: Tool["run"] = async (args, { signal, media }) => {
        if (!givesMedia && mediaIdsIn(args).length === 0) return execute([], JSON.stringify(args), signal);
        const { CommandFiles } = await import("../media/for-commands.ts");
        return CommandFiles.during(platform, media, async (files) => {
          const text = await execute(
            [],
            JSON.stringify(await files.withPaths(args)),
            signal,
            files.variables,
          );
          return givesMedia ? { text, files: await files.storeAll() } : text;
        });
      };

      return {
        tools: [{ ...described, name: alias, run }],
        close: async () => void (await Promise.allSettled(running)),
      };
    },
  };
}
