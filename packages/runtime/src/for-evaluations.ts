// For Graph's own evaluations. Any release may change it.

export { programOf } from "./program.ts";
export { checkModel, collectExtensions } from "./runs/extensions.ts";
export type { Given, TestedGraph, TestOptions } from "./testing/graph/case.ts";
export { NOTHING_GIVEN, type OpenFile, readGiven } from "./testing/graph/check-given.ts";
export { reportRefusal } from "./testing/graph/checks.ts";
export { beside, findTests, graphFileOf } from "./testing/graph/find.ts";
export { GraphIndex } from "./testing/graph/graph-index.ts";
