import { GraphError } from "@graph/runtime";

const INSTALL = "npm install @temporalio/activity @temporalio/client @temporalio/worker @temporalio/workflow";

/** The SDK is an optional install, so nothing imports it until it is needed. */
export async function loadSdk<Module>(load: () => Promise<Module>): Promise<Module> {
  try {
    return await load();
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    if (code !== "ERR_MODULE_NOT_FOUND" || !message.includes("'@temporalio/")) throw error;
    throw new GraphError(
      "missing-package",
      `Temporal needs its SDK, which is too large to come with Graph. Add it where Graph is installed (with --global, if Graph is): ${INSTALL}`,
    );
  }
}
