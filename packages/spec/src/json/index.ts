// JSON values, as plans, journals and tools hold them.
export { canonicalJson } from "./canonical.ts";
export { freezeJson, toJson } from "./copy.ts";
export {
  losesDigits,
  markLongNumbers,
  markRoundedNumbers,
  parseExactJson,
  refuseMarks,
  replaceMarks,
  unmarkSchema,
} from "./long-numbers.ts";
export { MAX_SIZE, sizeOf } from "./size.ts";
export * from "./values.ts";
