export { Scoreboard } from "./comparing/scoreboard.ts";
export { addRun } from "./file/add-run.ts";
export { readEvaluation } from "./file/read.ts";
export type {
  EvaluationReport,
  LowRow,
  RowNote,
  ScoreReport,
  VariantReport,
  WorseRow,
} from "./report/summary.ts";
export { Summary } from "./report/summary.ts";
export { evaluate } from "./running/evaluate.ts";
export { openSession } from "./running/session.ts";
export { DEFAULT_FOLDER, type StoredRow } from "./stored/format.ts";
export {
  type ComparedRow,
  compareRows,
  findEvaluation,
  listEvaluations,
  readResults,
  readStoredRun,
  type StoredEvaluation,
} from "./stored/reading.ts";
export { openRowRun } from "./stored/row-run.ts";
export type { SearchSize } from "./tuning/size.ts";
export { writePatch } from "./tuning/source/patch.ts";
export { type Progress, type TuneOptions, type TuneReport, tune } from "./tuning/tune.ts";
export type { Comparison } from "./tuning/verdict.ts";
export type { Session } from "./types.ts";
