import { extname } from "node:path";
import { fileURLToPath } from "node:url";
import { bundleWorkflowCode, DefaultLogger } from "@temporalio/worker";

/**
 * The SDK takes a stack trace for each promise in its sandbox, which doubles the CPU time of a map. Handlers and tools
 * run outside the sandbox, and keep theirs.
 */
const PRELUDE = "data:text/javascript,Error.stackTraceLimit=0";

let bundling: Promise<{ code: string }> | undefined;

/** Made here and not at build time, since it holds the installed SDK's own code. */
export function workflowBundle(): Promise<{ code: string }> {
  bundling ??= bundleWorkflowCode({
    workflowsPath: fileURLToPath(new URL(`../workflow/index${extname(import.meta.url)}`, import.meta.url)),
    logger: new DefaultLogger("ERROR"),
    webpackConfigHook(config) {
      // The sandbox loads one file.
      Object.assign(config.module?.parser?.javascript ?? {}, { dynamicImportMode: "eager" });
      return { ...config, entry: [PRELUDE, ...(config.entry as string[])] };
    },
  });
  return bundling;
}
