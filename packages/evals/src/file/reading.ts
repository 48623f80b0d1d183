import type { Diagnostic } from "@graph/spec";
import { didYouMean, GraphError } from "@graph/spec/errors";
import type { Place } from "@graph/spec/internal";
import { atLine, type DataFile, type DataRecord, findColumn } from "../data/data-file.ts";

const MOST_ROW_PROBLEMS = 10;

export const hasError = (diagnostics: readonly Diagnostic[]): boolean =>
  diagnostics.some(({ severity }) => severity === "error");

/** The column that `name` stands for. If there is none, that is reported at `place`. */
export function columnAt(data: DataFile, name: string, place: Place): string | undefined {
  const column = findColumn(data, name);
  const hint = column === undefined && didYouMean(name, data.columns.filter(Boolean));
  if (hint !== false)
    place.error("unknown-name", `${data.file} has no column "${name}".${hint}`, {
      words: [`row.${name}`, name],
    });
  return column;
}

/** Tries `check` on each row, and reports the first few that it refuses. */
export function checkRecords(
  file: string,
  records: readonly DataRecord[],
  diagnostics: Diagnostic[],
  check: (record: DataRecord) => void,
): void {
  let count = 0;
  for (const record of records) {
    try {
      check(record);
    } catch (error) {
      if (!GraphError.is(error)) throw error;
      const isLast = ++count === MOST_ROW_PROBLEMS;
      const rest = isLast ? " The rows below it were not checked." : "";
      diagnostics.push(atLine(file, record.line, error.message + rest, error.code));
      if (isLast) return;
    }
  }
}

/** "line 4", or "lines 4, 7 and 9". */
export function listLines(records: readonly { line: number }[]): string {
  const lines = records.slice(0, MOST_ROW_PROBLEMS).map(({ line }) => String(line));
  if (records.length > lines.length) lines.push(`${records.length - lines.length} more`);
  return `line${records.length === 1 ? "" : "s"} ${new Intl.ListFormat("en-GB").format(lines)}`;
}
