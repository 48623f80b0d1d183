import { extname } from "node:path";
import { fileURLToPath } from "node:url";
import { bundleWorkflowCode, DefaultLogger, type WorkerOptions } from "@temporalio/worker";

/** What a worker and a replay of a history must agree on. */
export async function workflowOptions(): Promise<
  Pick<WorkerOptions, "workflowFailureErrorTypes"> & { workflowBundle: { code: string } }
> {
  const workflowBundle = await bundleWorkflowCode({
    workflowsPath: fileURLToPath(new URL(`../workflow/index${extname(import.meta.url)}`, import.meta.url)),
    logger: new DefaultLogger("ERROR"),
    webpackConfigHook(config) {
      // The sandbox loads one file.
      Object.assign(config.module?.parser?.javascript ?? {}, { dynamicImportMode: "eager" });
      return config;
    },
  });
  return { workflowBundle, workflowFailureErrorTypes: { "*": ["NondeterminismError"] } };
}
