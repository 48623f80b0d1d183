import type { Format } from "@graph/runtime";
import { graphForge } from "./graphforge/index.ts";
import { loopDesigner } from "./loop-designer/format.ts";
import { graphLooper } from "./looper/format.ts";

export { stateHistory } from "./graphforge/history.ts";
export { graphForge } from "./graphforge/index.ts";
export type * as GraphForge from "./graphforge/run/types.ts";
export { streamAs } from "./graphforge/stream.ts";
export { loopDesigner } from "./loop-designer/format.ts";
export { type GraphLooperOptions, graphLooper } from "./looper/format.ts";
export { memoryState, type StateStore } from "./looper/state.ts";

/** Every imported format with its default options, for the `formats` of `load` and `createRuntime`. */
export const formats: readonly Format[] = [graphLooper(), loopDesigner(), graphForge];
