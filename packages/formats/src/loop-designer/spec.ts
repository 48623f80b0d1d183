export { checkLoopGraph } from "./check/check.ts";
export type { Problem as LoopProblem } from "./check/findings.ts";
export { isLoopId } from "./check/read.ts";
export { type Components, PRESETS, SLOTS, type Slot } from "./components.ts";
export { PRIMITIVES, type PrimitiveCard } from "./primitives.ts";
export { SAMPLES } from "./samples.ts";
