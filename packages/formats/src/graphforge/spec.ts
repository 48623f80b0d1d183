export type * from "./model.ts";
export { readGraphForge } from "./read.ts";
