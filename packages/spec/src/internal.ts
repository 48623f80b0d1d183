// For Graph's own packages. Any release may change it.

export { stands } from "./diagnostics.ts";
export { type Box, type Chart, chartOf } from "./diagram/chart.ts";
export { markdownText } from "./diagram/text.ts";
export { nearest } from "./errors/suggest.ts";
export { findLoops, findUnboundedLoops, Wiring } from "./loops.ts";
export { version1 } from "./v1/format.ts";
export type { NodeTypes, PlanTypes } from "./v1/graph-types.ts";
export { Place } from "./v1/place.ts";
export { readShape } from "./v1/read-shape.ts";
export { cutPlaceholdersIn } from "./yaml-comments.ts";
