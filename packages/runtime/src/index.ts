import { barePlatform } from "./platform/platform.ts";
import { type Api, apiFor } from "./runtime.ts";

export { defineGraph } from "./define/define-graph.ts";
export * from "./exports.ts";
export * from "./extension-exports.ts";

export const { load, run, createRuntime }: Api = apiFor({
  ...barePlatform,
  parser: () => import("@graph/spec"),
});
