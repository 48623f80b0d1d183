import { dirname } from "node:path";
import { withPlaceholders } from "@graph/runtime/internal";
import type { Diagnostic } from "@graph/spec";
import type { EvalKeys, Place } from "@graph/spec/internal";
import { getOwn, type Json, type JsonObject, setOwn } from "@graph/spec/json";
import { checkInput } from "@graph/spec/plan";
import { Cells } from "../data/cells.ts";
import { atLine, type DataFile, type DataRecord } from "../data/data-file.ts";
import type { Evaluation, Row } from "../types.ts";
import type { Subject } from "./graphs.ts";
import { type InputMapping, mapInput } from "./input.ts";
import { checkLabels, labelledRecords } from "./labels.ts";
import { checkRecords, hasError } from "./reading.ts";
import { RowView } from "./row-view.ts";
import type { ScoreDraft } from "./scores.ts";
import type { Draft } from "./variants.ts";

interface Parts {
  keys: EvalKeys;
  place: Place;
  variants: readonly Draft[];
  scores: readonly ScoreDraft[];
  data: DataFile;
  diagnostics: Diagnostic[];
}

/** Checks the columns that the scores and each graph's input read. */
export function bindColumns({ keys, place, variants, scores, data }: Parts): {
  cells: Cells;
  views: RowView[];
  inputs: Map<Subject, InputMapping>;
} {
  const cells = new Cells(data);
  const views = scores.map(({ uses }) => new RowView(cells, uses));
  const scored = new Set(views.flatMap(({ needs }) => needs.map(({ column }) => column)));
  const at = place.at(keys.input === undefined ? "data" : "input");
  const inputs = new Map(
    Array.from(new Set(variants.map(({ subject }) => subject)), (subject) => [
      subject,
      mapInput(keys.input as Json | undefined, at, subject.graph.plan.input, cells, scored),
    ]),
  );
  return { cells, views, inputs };
}

/** Checks every row too. Undefined if there is an error. */
export function bindRows(
  parts: Parts,
): Pick<Evaluation, "rows" | "labels" | "unlabelled" | "scores" | "variants"> | undefined {
  const { variants, scores, data, diagnostics } = parts;
  if (data.records.length === 0) {
    diagnostics.push(
      atLine(data.file, 1, `There are no rows${data.columns.length > 0 ? " below the header" : ""}.`),
    );
    return undefined;
  }
  const known = diagnostics.length;
  const { cells, views, inputs } = bindColumns(parts);
  const [baseline] = inputs.values();
  // A mistake in how rows are read would be repeated for each of them.
  if (!baseline || hasError(diagnostics.slice(known))) return undefined;

  const needs = views.flatMap((view) => view.needs);
  const inputColumns = new Set([...inputs.values()].flatMap(({ columns }) => [...columns]));
  const hasFunction = scores.some(({ score }) => score.kind === "run");
  const records = labelledRecords(data, needs, inputColumns, hasFunction, diagnostics);
  checkLabels(data.file, records, needs, diagnostics);
  const inputDir = dirname(data.file);
  const rows: Row[] = [];
  checkRecords(data.file, records, diagnostics, (record) => {
    for (const [{ names }, input] of inputs) {
      const { root } = names.program;
      checkInput(root, withPlaceholders(root.plan.input, input.render(record), inputDir), "This row's input");
    }
    const values = valuesOf(record, cells, baseline, hasFunction);
    for (const view of views) view.read(record, values);
    rows.push({ index: rows.length, line: record.line, values });
  });
  if (hasError(diagnostics)) return undefined;

  const recordOf = (row: Row): DataRecord => sources.get(row.values) ?? { line: row.line, cells: row.values };
  const sources = new Map(rows.map(({ values }, at) => [values, records[at]]));
  return {
    rows,
    labels: [...new Set(needs.map(({ column }) => column))].filter((column) => !inputColumns.has(column)),
    unlabelled: data.records.length - rows.length,
    scores: scores.map(({ score }, at) => ({
      ...score,
      rowFor: (row, names) => (views[at] as RowView).compare(recordOf(row), row.values, names),
    })),
    variants: variants.map(({ name, subject, given }) => ({
      name,
      graph: subject.graph,
      model: given.model,
      vars: given.vars,
      given: { ...given, inputDir },
      inputOf: (row) => (inputs.get(subject) as InputMapping).render(recordOf(row)),
    })),
  };
}

/**
 * A cell that fills a field of the input has that field's type. A function cannot be told how a header was spelt, so
 * it also finds each column in lower case, with underscores for spaces.
 */
function valuesOf(record: DataRecord, cells: Cells, input: InputMapping, hasFunction: boolean): JsonObject {
  const values: Record<string, Json> = { ...record.cells };
  for (const { column, type } of input.copied)
    setOwn(values, column, cells.read(record, column, type) ?? null);
  for (const [column, value] of hasFunction ? Object.entries(values) : []) {
    const plain = column.toLowerCase().replace(/\s+/g, "_");
    if (getOwn(values, plain) === undefined) setOwn(values, plain, value);
  }
  return values;
}
