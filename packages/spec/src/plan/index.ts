// What running a plan needs. Nothing here parses a file, so a bundle with a ready plan leaves YAML out.
export { canonical } from "./canonical.ts";
export { seal, thaw, toJson } from "./copy.ts";
export { type ErrorInfo, errorInfo, GraphError, messageOf } from "./errors.ts";
export {
  losesDigits,
  markLongNumbers,
  markRoundedNumbers,
  parseExactJson,
  refuseMarks,
  replaceMarks,
  unmarkSchema,
} from "./exact.ts";
export { compileCondition, type Evaluator, type Scope } from "./expression.ts";
export { parseFields } from "./fields.ts";
export * from "./json.ts";
export { compileLoadedPattern, loadPatterns, loadPatternsFor } from "./lazy-pattern.ts";
export { modelEntry, priceOf, splitModel, turnsOf } from "./models.ts";
export { nodePaths } from "./node-paths.ts";
export { checkOptions } from "./options.ts";
export * from "./plan.ts";
export { pricedModels } from "./prices.ts";
export { type Conformer, compileSchema } from "./schema.ts";
export { MAX_SIZE, sizeOf } from "./size.ts";
export { didYouMean } from "./suggest.ts";
export { compileText, compileValue } from "./template.ts";
export { ALLOWANCE, byteLength, rounded } from "./tokens.ts";
