// For Graph's own packages. Any release may change it.

export { stands, tidyDiagnostics } from "./diagnostics.ts";
export { type Box, chartOf } from "./diagram/chart.ts";
export { markdownText } from "./diagram/text.ts";
export { type Rewrite, rewriteExpression, rewriteTemplates } from "./edit/node-references.ts";
export { printFlow } from "./edit/print.ts";
export { difference, type Splice, spliceSource } from "./edit/splice.ts";
export { isSame, valueAt } from "./edit/values.ts";
export { nearest } from "./errors/suggest.ts";
export { findLoops, findUnboundedLoops, Wiring } from "./loops.ts";
export { compilePattern } from "./pattern/re2.ts";
export { testJsonSchema } from "./test-file/json-schema.ts";
export { readTestFile } from "./test-file/layout.ts";
export { type PlacedDocument, readDocument } from "./test-file/read-document.ts";
export type { ExpectKeys, GivenKeys } from "./test-file/shape.ts";
export { type Timetable, tickText, timetableOf } from "./triggers/timetable.ts";
export { type CronTrigger, type Trigger, triggersOf, type WebhookTrigger } from "./triggers/trigger.ts";
export { version1 } from "./v1/format.ts";
export type { NodeTypes, PlanTypes } from "./v1/graph-types.ts";
export { mayBeNote, withoutNotes } from "./v1/notes.ts";
export { Place } from "./v1/place.ts";
export { lowerQuirks, quirksShape } from "./v1/quirks.ts";
export { readShape } from "./v1/read-shape.ts";
export { milliseconds, placedWords } from "./v1/values.ts";
export type { WrittenFile, WrittenNode, WrittenTool } from "./v1/written.ts";
export { cutPlaceholdersIn } from "./yaml-comments.ts";
