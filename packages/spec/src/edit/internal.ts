// For Graph's own packages. Any release may change it.
export { printFlow } from "./print.ts";
export { difference, type Splice, spliceSource } from "./splice.ts";
export { valueAt } from "./values.ts";
