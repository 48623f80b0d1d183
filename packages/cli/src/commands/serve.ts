import type { Command } from "commander";
import type { ExitCode } from "../exit-code.ts";
import { note } from "../print/streams.ts";
import { type ServeFlags, serveUntilStopped } from "../running/serve.ts";
import { explainToken } from "../running/token.ts";

export default function serve(
  dir: string | undefined,
  flags: ServeFlags,
  command: Command,
): Promise<ExitCode> {
  return serveUntilStopped({ dir, flags, command }, ({ url, folder, ...access }) => {
    if (flags.quiet) return;
    note(`Serving ${folder} at ${url}`);
    explainToken(access);
  });
}
