import { type Diagnostic, InvalidGraphError } from "@graph/spec";
import type { JsonObject } from "@graph/spec/json";

export const MAX_ROWS = 100_000;

export interface DataRecord {
  line: number;
  /** By column. Those of a table are text. */
  cells: JsonObject;
  /** The numbers of a YAML file that would print otherwise, such as `1.10`, as they are written. */
  spellings?: Record<string, string>;
}

export interface Records {
  /** In the file's order. A table's column with no heading is "". */
  columns: string[];
  records: DataRecord[];
  /** Only a table has one. */
  separator?: string;
}

export interface DataFile extends Records {
  file: string;
}

/** Names that differ only in case, spaces, dashes and underscores are one column. */
export const columnKey = (name: string): string =>
  name
    .normalize("NFC")
    .toLowerCase()
    .replace(/[\s_\u200b-]/g, "");

export const findColumn = ({ columns }: Records, name: string): string | undefined =>
  columns.find((column) => column !== "" && columnKey(column) === columnKey(name));

export const isEmpty = (cell: unknown): boolean =>
  cell === undefined || cell === null || (typeof cell === "string" && cell.trim() === "");

export function atLine(
  file: string,
  line: number,
  message: string,
  code = "invalid-data",
  severity: Diagnostic["severity"] = "error",
): Diagnostic {
  return { code, severity, message, file, line, column: 1, sourceLine: "", length: 0 };
}

export const dataError = (...problem: Parameters<typeof atLine>): InvalidGraphError =>
  new InvalidGraphError([atLine(...problem)]);

export const tooManyRows = (file: string, line: number): InvalidGraphError =>
  dataError(file, line, `There are more than ${MAX_ROWS} rows. Take a sample of them.`, "too-large");
