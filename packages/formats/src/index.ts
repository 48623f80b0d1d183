import type { Format } from "@graph/runtime";

/** Every imported format with its default options, for the `formats` of `load` and `createRuntime`. */
export const formats: readonly Format[] = [];
