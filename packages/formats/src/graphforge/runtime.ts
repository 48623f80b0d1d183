import type { FormatRuntime } from "@graph/runtime";
import { lazyHandlers } from "../lazy.ts";
import { schedule } from "../rounds/index.ts";
import { HANDLERS } from "./lower/steps.ts";
import { FORMAT_NAME, SCAFFOLD_ADVICE } from "./wording.ts";

/** What runs a GraphForge plan. A compiled graph imports it, so nothing here may lead to the parser. */
export const graphForgeRuntime: FormatRuntime = {
  name: FORMAT_NAME,
  handlers: lazyHandlers(HANDLERS, () => import("./run/handlers.ts")),
  schedule,
  input: async (given, plan) => (await import("./run/input.ts")).readInput(given, plan),
  patch: async (given, plan) => (await import("./run/input.ts")).readPatch(given, plan),
  missingCode: `If you wrote it in Python, run the project's main.py instead. ${SCAFFOLD_ADVICE}`,
};
