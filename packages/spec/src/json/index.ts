// JSON values, as plans, journals and tools hold them.
export { canonicalJson } from "./canonical.ts";
export { freezeJson, toJson } from "./copy.ts";
export { cutList, endOfPiece } from "./cutting.ts";
export {
  losesDigits,
  markLongNumbers,
  markRoundedNumbers,
  parseExactJson,
  refuseMarks,
  replaceMarks,
  unmarkSchema,
} from "./long-numbers.ts";
export { mapTexts } from "./map-texts.ts";
export { isSecretField } from "./secret-field.ts";
export { MAX_SIZE, sizeOf, weightOf } from "./size.ts";
export * from "./values.ts";
