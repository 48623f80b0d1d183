// For Graph's own packages. Any release may change it.
export { routesOf, Wiring } from "./lower/wiring.ts";
export { readGraphForgeConfig } from "./read.ts";
export { textFields } from "./text-input.ts";
export { FORMAT_NAME, PYTHON_CODE, SCAFFOLD_ADVICE } from "./wording.ts";
