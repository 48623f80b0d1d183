// For hosts that hold runs themselves. Nothing here needs Node, so it runs in a workflow's sandbox.

export type { Fact } from "../events.ts";
// The scheduler alone. Await `loadPatterns` from @graph/spec/plan before applying facts: a `set` may use `matches`.
export { apply, begin } from "../scheduler/apply.ts";
export { compileGraph } from "../scheduler/compile.ts";
export { replay } from "../scheduler/replay.ts";
export type { Effect, Run, Setting, Step } from "../scheduler/run.ts";
export type { Visit } from "../scheduler/visit.ts";
// The scheduler with its driver in one place, and the nodes' work in others.
export { type Coordinator, coordinate, type Pressure, type Venue } from "./holder/coordinator.ts";
export type * from "./protocol.ts";
export { type Line, type Workshop, workshopOf } from "./worker/workshop.ts";
