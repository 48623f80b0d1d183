import { extname } from "node:path";
import { fileURLToPath } from "node:url";
import { bundleWorkflowCode, DefaultLogger } from "@temporalio/worker";

/** It runs before the SDK replaces and freezes the sandbox's globals. */
const PRELUDE = [
  // The SDK takes a stack trace for each promise, which doubles the CPU time of a map. Handlers run outside, and keep theirs.
  "Error.stackTraceLimit = 0",
  // The SDK replaces `Date`, and cel-js knows a timestamp by its constructor.
  'Object.defineProperty(Date.prototype, "constructor", { get: () => Date })',
].join(";");

/**
 * Each look at a global of the sandbox is a call into Node, which copying a JSON value would make for each of its parts.
 * It goes after the first line, which is the SDK's.
 */
const LOCALS = "const { Array, Number, Object } = globalThis;";

let bundling: Promise<{ code: string }> | undefined;

/** Made here and not at build time, since it holds the installed SDK's own code. */
export function workflowBundle(): Promise<{ code: string }> {
  bundling ??= bundleWorkflowCode({
    workflowsPath: fileURLToPath(new URL(`../workflow/index${extname(import.meta.url)}`, import.meta.url)),
    logger: new DefaultLogger("ERROR"),
    webpackConfigHook(config) {
      // The sandbox loads one file.
      Object.assign(config.module?.parser?.javascript ?? {}, { dynamicImportMode: "eager" });
      return {
        ...config,
        entry: [`data:text/javascript,${encodeURIComponent(PRELUDE)}`, ...(config.entry as string[])],
      };
    },
  }).then(({ code }) => ({ code: code.replace("\n", `\n${LOCALS}`) }));
  return bundling;
}
