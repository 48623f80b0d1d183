export type { Evaluation, RowResult } from "./types.ts";
