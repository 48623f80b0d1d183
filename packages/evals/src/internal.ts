export { readEvaluation } from "./file/read.ts";
export { Summary } from "./report/summary.ts";
export type { Session } from "./types.ts";
