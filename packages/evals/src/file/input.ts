import { didYouMean } from "@graph/spec/errors";
import { checkRowExpressions, memberOf, nearest, type Place, soleExpression } from "@graph/spec/internal";
import { isList, isObject, type Json, type JsonObject, type JsonSchema } from "@graph/spec/json";
import { compileValue, fillOnlyField } from "@graph/spec/plan";
import type { Cells } from "../data/cells.ts";
import { type DataRecord, findColumn } from "../data/data-file.ts";
import { RowView, scopeOf } from "./row-view.ts";

const PLAIN_READ = /^row(?:\.\w+|\[("[^"]*"|'[^']*')\])$/;

type Path = readonly (string | number)[];
type Render = (record: DataRecord) => Json | undefined;

/** How a row becomes one graph's input. */
export interface InputMapping {
  render(record: DataRecord): Json;
  /** Every column that it reads. */
  columns: Set<string>;
  /** The parts of the input that are one cell each. */
  copied: { path: Path; column: string; type: JsonSchema }[];
}

/** `scored` are the columns that scores read. */
export function mapInput(
  written: Json | undefined,
  place: Place,
  schema: JsonSchema,
  cells: Cells,
  scored: ReadonlySet<string>,
): InputMapping {
  const mapping: Omit<InputMapping, "render"> = { columns: new Set(), copied: [] };

  const copy = (column: string, type: JsonSchema, path: Path, isRequired: boolean): Render => {
    mapping.columns.add(column);
    mapping.copied.push({ path, column, type });
    return (record) => {
      const value = cells.read(record, column, type);
      // A table has no other way to leave a field out.
      return value === "" && !isRequired && cells.data.separator !== undefined ? undefined : value;
    };
  };

  const compile = (value: Json, at: Place, type: JsonSchema, path: Path, isRequired: boolean): Render => {
    const inner = (part: Json, key: string | number): Render => {
      const member = memberOf(type, key);
      if (!member && isObject(value) && type.properties) {
        const hint = didYouMean(String(key), Object.keys(type.properties));
        at.at(key).error("unknown-key", `The graph's input has no field "${key}".${hint}`, { key: true });
      }
      return compile(
        part,
        at.at(key),
        member ?? {},
        [...path, key],
        isList(value) || needs(type, String(key)),
      );
    };
    if (isList(value)) {
      const items = value.map(inner);
      return (record) => items.map((item) => item(record) ?? null);
    }
    if (isObject(value))
      return objectOf(Object.entries(value).map(([key, field]) => [key, inner(field, key)]));
    if (typeof value !== "string") return () => value;
    const view = new RowView(cells, checkRowExpressions(value, "template", at, {}));
    const [need] = view.needs;
    if (need && PLAIN_READ.test(soleExpression(value) ?? ""))
      return copy(need.column, type, path, isRequired);
    for (const { column } of view.needs) mapping.columns.add(column);
    let render: ReturnType<typeof compileValue> | undefined;
    return (record) => {
      // Not before a row asks, since the template may have a mistake that is only reported.
      render ??= compileValue(value);
      return render(scopeOf({ row: view.read(record, record.cells) }));
    };
  };

  let render: Render;
  if (written === undefined || written === null || isWholeRow(written)) {
    const fields = defaultFields(place, schema, cells, scored);
    render = objectOf(
      fields.map(([field, column]) => [
        field,
        copy(column, memberOf(schema, field) ?? {}, [field], needs(schema, field)),
      ]),
    );
  } else {
    const [only] = isObject(written) ? [] : Object.keys(fillOnlyField(schema, null) ?? {});
    if (only === undefined) render = compile(written, place, schema, [], true);
    else render = objectOf([[only, compile(written, place, memberOf(schema, only) ?? {}, [only], true)]]);
    if (isObject(written)) checkRequired(written, place, schema);
  }
  return { ...mapping, render: (record) => render(record) ?? {} };
}

const isWholeRow = (written: Json): boolean =>
  typeof written === "string" && soleExpression(written) === "row";

const needs = ({ required, properties }: JsonSchema, field: string): boolean =>
  Boolean(required?.includes(field)) && properties?.[field]?.default === undefined;

function objectOf(fields: readonly (readonly [string, Render])[]): Render {
  return (record) =>
    Object.fromEntries(
      fields.map(([key, field]) => [key, field(record)]).filter(([, value]) => value !== undefined),
    );
}

function checkRequired(written: JsonObject, place: Place, schema: JsonSchema): void {
  const strays = Object.keys(written).filter((key) => !memberOf(schema, key));
  for (const field of schema.required ?? [])
    if (needs(schema, field) && !Object.hasOwn(written, field) && !nearest(field, strays))
      place.error("missing-key", `The graph's input needs "${field}". Add it here.`, { key: true });
}

/** Each field of the input that has a column. A graph that takes any fields gets all but the labels. */
function defaultFields(
  place: Place,
  schema: JsonSchema,
  { data }: Cells,
  scored: ReadonlySet<string>,
): [field: string, column: string][] {
  const columns = data.columns.filter(Boolean);
  if (!schema.properties)
    return columns.filter((column) => !scored.has(column)).map((column) => [column, column]);
  const fields = Object.keys(schema.properties).map((field) => [field, findColumn(data, field)] as const);
  const found = fields.filter((entry): entry is [string, string] => entry[1] !== undefined);
  const unused = columns.filter(
    (column) => !scored.has(column) && !found.some(([, taken]) => taken === column),
  );
  for (const [field, column] of fields) {
    const slip = nearest(field, unused);
    if (column !== undefined || !(needs(schema, field) || slip !== undefined || found.length === 0)) continue;
    const example = `input: { ${field}: "{{ row.${/^\w+$/.test(slip ?? "") ? slip : "NAME"} }}" }`;
    const problem = `${data.file} has no column "${field}", which the graph's input names.`;
    place.error(
      "unknown-name",
      `${problem} It has: ${columns.slice(0, 20).join(", ")}. Rename a column, or write ${example}.`,
    );
    if (found.length === 0 && !needs(schema, field)) break;
  }
  return found;
}
