// The scheduler without a driver, for hosts that perform its effects themselves.
// Await `loadPatterns` from @graph/spec/plan before applying facts: a `set` may use `matches`.
export type { Fact } from "../events.ts";
export { apply, begin } from "./apply.ts";
export { compileGraph } from "./compile.ts";
export { replay } from "./replay.ts";
export type { Effect, Run, Setting, Step } from "./run.ts";
export type { Visit } from "./visit.ts";
