// What a server or a designer for these graphs is built on. Running a file needs only the format.
export { type Activation, type LoopDesigner, type LoopDesignerOptions, loopDesigner } from "./format.ts";
export { errorText, type RecordEvent, type RunRecord, RunRecorder } from "./record/record.ts";
export type { Evaluation, Goal, SlotContext, SlotImplementations, Task } from "./run/slot-types.ts";
export * from "./spec.ts";
