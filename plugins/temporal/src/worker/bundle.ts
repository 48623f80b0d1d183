import { extname } from "node:path";
import { fileURLToPath } from "node:url";
import { bundleWorkflowCode, DefaultLogger } from "@temporalio/worker";

let bundling: Promise<{ code: string }> | undefined;

/** Made here and not at build time, since it holds the installed SDK's own code. */
export function workflowBundle(): Promise<{ code: string }> {
  bundling ??= bundleWorkflowCode({
    workflowsPath: fileURLToPath(new URL(`../workflow/index${extname(import.meta.url)}`, import.meta.url)),
    logger: new DefaultLogger("ERROR"),
    webpackConfigHook(config) {
      // The sandbox loads one file.
      Object.assign(config.module?.parser?.javascript ?? {}, { dynamicImportMode: "eager" });
      return config;
    },
  });
  return bundling;
}
