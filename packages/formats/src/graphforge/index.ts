import type { Format } from "@graph/runtime";
import { lazyHandlers } from "../lazy.ts";
import { graphForge as files, SCAFFOLD_ADVICE } from "./format.ts";
import { HANDLERS } from "./lower/steps.ts";

export const graphForge: Format = {
  ...files,
  handlers: lazyHandlers(HANDLERS, () => import("./run/handlers.ts")),
  input: async (given, plan) => (await import("./run/input.ts")).readInput(given, plan),
  missingCode: SCAFFOLD_ADVICE,
};
