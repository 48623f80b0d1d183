import type { Command } from "commander";
import type { ExitCode } from "../exit-code.ts";
import { note } from "../print/streams.ts";
import { type ServeFlags, serveUntilStopped } from "../running/serve.ts";

export default function serve(
  dir: string | undefined,
  flags: ServeFlags,
  command: Command,
): Promise<ExitCode> {
  return serveUntilStopped({ dir, flags, command }, ({ url, folder }) => {
    if (!flags.quiet) note(`Serving ${folder} at ${url}`);
  });
}
