// A plan's types, and what running one needs. Nothing here parses a file, so a bundle with a ready plan leaves YAML out.

export { fitted } from "../mock/fitted.ts";
export { placeholder } from "../mock/placeholder.ts";
export { type MockScript, readAnswer, readScript, type Script, type ScriptedAnswer } from "../mock/script.ts";
export { compileLoadedPattern, loadPatterns, loadPatternsFor } from "../pattern/lazy.ts";
export {
  type Conformer,
  compileSchema,
  type OwnCheck,
  ownCheckOf,
  setOwnCheck,
  withOwnCheckOf,
} from "../schema/conform.ts";
export { parseFields } from "../schema/fields.ts";
export {
  alternativesOf,
  holdsMedia,
  isMedia,
  isMediaId,
  isMediaSchema,
  type Media,
  mediaIn,
  mediaSchema,
  PLACEHOLDER_MEDIA,
  withPlainMedia,
} from "../schema/media.ts";
export { mediaInText } from "../schema/media-in-text.ts";
export { secretNamesOf } from "../triggers/trigger.ts";
export { ANSWER_FIELDS } from "./answerers.ts";
export { checkInput, checkVars, fillOnlyField } from "./check-input.ts";
export { gateAnswerSchema } from "./choices.ts";
export { compileField, type Field } from "./compile-field.ts";
export {
  type CompiledGraph,
  type CompiledNode,
  compileGraph,
  type Edge,
  memoryNameOf,
} from "./compile-graph.ts";
export { compileCondition, compileExpression, type Evaluator, type Scope } from "./expression.ts";
export { factsOf } from "./facts.ts";
export { findNode } from "./find-node.ts";
export { type ExtraCalls, extraCallsOf, HISTORY_SUMMARIES, roomOf, SUMMARY_TOKENS } from "./fitting.ts";
export { isGraphModule } from "./graph-module.ts";
export { pricedModels } from "./listed-models.ts";
export {
  costOfMedia,
  type MediaAmounts,
  type MediaTerms,
  mediaTermsOf,
  priceAdvice,
  pricedMediaModels,
} from "./media-prices.ts";
export { modelChoices, modelEntry, splitModel, turnsOf } from "./models.ts";
export { namesMedia } from "./names-media.ts";
export { formFor, needsOf, pathsIn } from "./needs.ts";
export { byNodeType, featuresOf, isOutput, type MediaWork, type NodeOfType } from "./node-features.ts";
export { nodePaths } from "./node-paths.ts";
export * from "./plan.ts";
export { isStandardTier, priceOf } from "./prices.ts";
export type { ChatQuirks } from "./quirks.ts";
export { type RunLimits, readLimits } from "./run-limits.ts";
export { type Rates, ratesAtSize } from "./tariff.ts";
export { compileParts, compileText, compileValue, joinParts, scanTemplate } from "./template.ts";
export { ALLOWANCE, byteLength, MAX_RESENDS, roundAmount } from "./tokens.ts";
export { updatableBy, writesOfTool } from "./tool-writes.ts";
export { isSamePlan, upgradePlan } from "./upgrade.ts";
export { isForStaff, type Visibility, visibilityOf } from "./visibility.ts";
export { type CallShape, type Terms, termsOf, type WorstCall, worstCall } from "./worst-call.ts";
