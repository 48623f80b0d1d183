import type { Format } from "@graph/runtime";
import { lazyHandlers } from "../lazy.ts";
import { graphForge as files } from "./format.ts";
import { HANDLERS } from "./lower/steps.ts";

export const graphForge: Format = {
  ...files,
  handlers: lazyHandlers(HANDLERS, () => import("./run/handlers.ts")),
  input: async (given, plan) => (await import("./run/input.ts")).readInput(given, plan),
  missingCode:
    'To scaffold it, write there: export function NAME(input) { … }. "graph validate" lists each missing file with its NAME.',
};
