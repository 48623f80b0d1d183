import { graphForge } from "./graphforge/index.ts";
import { loopDesigner } from "./loop-designer/format.ts";
import { graphLooper } from "./looper/format.ts";
import type { ReportingFormat } from "./reporting.ts";

export type * from "./graphforge/plan-keys.ts";
export { loopDesigner } from "./loop-designer/format.ts";
export { type GraphLooperOptions, graphLooper } from "./looper/format.ts";
export { memoryState, type StateStore } from "./looper/state.ts";

/** Every imported format with its default options, for the `formats` of `load` and `createRuntime`. */
export const formats: readonly ReportingFormat[] = [graphLooper(), loopDesigner(), graphForge];
