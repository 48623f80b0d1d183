export type * from "./model.ts";
export { readGraphForge, readGraphForgeConfig } from "./read.ts";
