export { stateHistory } from "./history.ts";
export type * from "./plan-keys.ts";
export type * from "./run/types.ts";
export { graphForgeRuntime } from "./runtime.ts";
export { streamAs } from "./stream.ts";
