import { formats } from "@graph/formats";
import type { RunResult, Runtime } from "@graph/runtime";
import { withoutCredentials } from "@graph/runtime/internal";
import type { DriveFlags } from "../flags.ts";

/** What `--json` prints or `--trace` writes: in the shape of the graph's format, if that has its own. */
export async function reportOf(
  runtime: Runtime,
  given: RunResult,
  kind: "json" | "trace",
  flags: DriveFlags,
): Promise<unknown> {
  const result = kind === "trace" ? withoutCredentials(given) : given;
  const plan = await runtime.plan(result.id);
  const format = formats.find(({ name }) => name === plan.format);
  if (!format?.report && kind === "json") return result;
  const events = await runtime.events(result.id);
  const run = { plan, result, events, hasTraceFile: flags.trace !== undefined };
  return format?.report ? format.report(run, kind) : { ...result, events };
}
