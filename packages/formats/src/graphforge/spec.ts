export { routesOf, Wiring } from "./lower/wiring.ts";
export type * from "./model.ts";
export { readGraphForge, readGraphForgeConfig } from "./read.ts";
export { textFields } from "./text-input.ts";
export { FORMAT_NAME, SCAFFOLD_ADVICE } from "./wording.ts";
