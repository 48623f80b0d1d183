export { type Bounds, bounds } from "./analysis/bounds.ts";
export { type Converted, convert } from "./convert.ts";
export { type Diagnostic, formatDiagnostic, InvalidGraphError } from "./diagnostics.ts";
export { type DiagramOptions, toMermaid } from "./diagram/mermaid.ts";
export { type Document, type DocumentPath, parseDocument } from "./document.ts";
export { type ErrorInfo, GraphError } from "./errors/graph-error.ts";
export {
  type CheckOptions,
  type CheckResult,
  type Conversion,
  check,
  type Format,
  type Read,
} from "./format.ts";
export type { Json, JsonObject, JsonSchema } from "./json/values.ts";
export type * from "./plan/plan.ts";
export { graphJsonSchema } from "./v1/json-schema.ts";
