export { checkLoopGraph } from "./check/check.ts";
export type { Problem as LoopProblem } from "./check/findings.ts";
export { isLoopId } from "./check/read.ts";
export { type AliasCard, type Components, PRESETS, SLOTS, type Slot } from "./components.ts";
export { type Port, PRIMITIVES, type Primitive, type PrimitiveCard } from "./primitives.ts";
export { SAMPLES } from "./samples.ts";
