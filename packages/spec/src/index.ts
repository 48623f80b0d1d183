export { type Bounds, bounds } from "./analysis/bounds.ts";
export { type Converted, convert } from "./convert.ts";
export { type Diagnostic, formatDiagnostic, InvalidGraphError } from "./diagnostics.ts";
export { type Box, type Chart, chartOf } from "./diagram/chart.ts";
export { type DiagramOptions, toMermaid } from "./diagram/mermaid.ts";
export { markdownText } from "./diagram/text.ts";
export { type Document, type DocumentPath, parseDocument } from "./document.ts";
export {
  type CheckOptions,
  type CheckResult,
  type Conversion,
  check,
  type Format,
  type Read,
} from "./format.ts";
export { findLoops, findUnboundedLoops, Wiring } from "./loops.ts";
export { type ErrorInfo, GraphError } from "./plan/errors.ts";
export type { Json, JsonObject, JsonSchema } from "./plan/json.ts";
export type * from "./plan/plan.ts";
export { version1 } from "./v1/format.ts";
export type { NodeTypes, PlanTypes } from "./v1/graph-types.ts";
export { graphJsonSchema } from "./v1/json-schema.ts";
export { Place } from "./v1/place.ts";
export { readShape } from "./v1/read-shape.ts";
