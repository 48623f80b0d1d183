import type { Diagnostic } from "@graph/spec";
import { didYouMean } from "@graph/spec/errors";
import { valuesOf } from "@graph/spec/internal";
import { getOwn } from "@graph/spec/json";
import { atLine, type DataFile, type DataRecord, isEmpty } from "../data/data-file.ts";
import { listLines } from "./reading.ts";
import type { Need } from "./row-view.ts";

/**
 * The rows that can be scored. A label is a column that a score reads and the input does not. A row that lacks one is
 * neither right nor wrong, so it is left out, with a warning.
 */
export function labelledRecords(
  { file, columns, records }: DataFile,
  needs: readonly Need[],
  inputColumns: ReadonlySet<string>,
  hasFunction: boolean,
  diagnostics: Diagnostic[],
): DataRecord[] {
  const lacks = (record: DataRecord, column: string): boolean => isEmpty(getOwn(record.cells, column));
  const labels = needs.filter(({ column, empty }) => !inputColumns.has(column) && empty === undefined);
  // Nothing says which columns a function reads. They are taken for labels if most rows have one.
  const others =
    hasFunction && needs.length === 0 ? columns.filter((each) => each && !inputColumns.has(each)) : [];
  const bare = new Set(
    others.length > 0 ? records.filter((each) => others.every((one) => lacks(each, one))) : [],
  );
  const left = new Set(bare.size * 2 <= records.length ? bare : []);
  const missing = new Set(left.size > 0 ? others : []);
  for (const record of records)
    for (const { column } of labels)
      if (lacks(record, column)) {
        left.add(record);
        missing.add(column);
      }
  const kept = records.filter((record) => !left.has(record));
  const unlabelled = records.filter((record) => left.has(record));
  const [first] = unlabelled;
  if (!first) return kept;
  const subject = unlabelled.length === 1 ? "1 row is" : `${unlabelled.length} rows are`;
  const named = [...missing].map((column) => `"${column}"`).join(" or ");
  const name = labels.find(({ column }) => missing.has(column))?.name;
  const other =
    name === undefined ? "" : ` If empty is an answer, test for it in the score with has(row.${name}).`;
  const message = `${subject} left out for an empty ${named}: ${listLines(unlabelled)}. Fill it in.${other}`;
  diagnostics.push(atLine(file, first.line, message, "missing-label", kept.length > 0 ? "warning" : "error"));
  return kept;
}

/** A label that is none of the values that the graph can give is most often a slip. */
export function checkLabels(
  file: string,
  records: readonly DataRecord[],
  needs: readonly Need[],
  diagnostics: Diagnostic[],
): void {
  for (const { column, type, against } of needs) {
    const allowed = type?.enum && valuesOf(type)?.filter((value) => typeof value === "string");
    if (!allowed || allowed.length === 0 || against.length > 1) continue;
    const labelOf = (record: DataRecord): string => String(getOwn(record.cells, column) ?? "").trim();
    const strays = records.filter((record) => labelOf(record) !== "" && !allowed.includes(labelOf(record)));
    const [first] = strays;
    if (!first) continue;
    const label = labelOf(first).slice(0, 60);
    const others = strays.length > 1 ? ` There are such labels on ${listLines(strays)}.` : "";
    const message = `The graph never gives ${JSON.stringify(label)}, which "${column}" has here.${didYouMean(label, allowed)}`;
    diagnostics.push(atLine(file, first.line, message + others, "unknown-label", "warning"));
  }
}
