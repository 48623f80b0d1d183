import { GraphError } from "@graph/spec/errors";
import { type CellUse, kindsOf } from "@graph/spec/internal";
import { getMember, getOwn, type Json, type JsonObject, type JsonSchema, setOwn } from "@graph/spec/json";
import { compileValue, type Evaluator, type Scope } from "@graph/spec/plan";
import { type Cells, kindOfValue } from "../data/cells.ts";
import { type DataRecord, isEmpty } from "../data/data-file.ts";
import { columnAt } from "./reading.ts";

export const scopeOf = (names: JsonObject): Scope => ({
  value: (name) => getMember(names, name),
  member: (name, key) => getMember(getMember(names, name), key),
});

/** What one expression or template needs of a column. */
export interface Need {
  /** As the expression spells it. */
  name: string;
  column: string;
  type?: JsonSchema;
  /** It is used as text too, as in a test for "n/a". */
  mayBeText?: boolean;
  /** The values that it is compared with. */
  against: Evaluator[];
  empty?: null | "";
}

/** `row` as one expression or template sees it: each cell that it reads has the type that its use calls for. */
export class RowView {
  readonly needs: readonly Need[];
  readonly #cells: Cells;

  /** Reports the columns that the data lacks. */
  constructor(cells: Cells, uses: readonly CellUse[]) {
    const needs = new Map<string, Need>();
    for (const { column: name, place, type, against, empty } of uses) {
      const column = columnAt(cells.data, name, place);
      if (column === undefined) continue;
      const need = needs.get(name) ?? { name, column, against: [] };
      needs.set(name, need);
      if (type && kindsOf(type) !== kindsOf({})) {
        need.mayBeText ||= kindsOf(type).includes("string");
        if (!need.type || (kindsOf(type).includes("string") && !kindsOf(need.type).includes("string")))
          need.type = type;
      }
      if (against !== undefined) need.against.push(compileValue(`{{ ${against} }}`));
      if (empty !== undefined && need.empty === undefined) need.empty = empty;
    }
    this.#cells = cells;
    this.needs = [...needs.values()];
  }

  /** `values` is the row as functions see it. Throws `invalid-data` for a cell that cannot have its type. */
  read(record: DataRecord, values: JsonObject): JsonObject {
    const row: Record<string, Json> = { ...values };
    for (const { name, column, type, empty } of this.needs) {
      const isTested = empty !== undefined && isEmpty(getOwn(record.cells, column));
      const value = isTested ? empty : type ? this.#cells.read(record, column, type) : getOwn(values, column);
      setOwn(row, name, value ?? null);
    }
    return row;
  }

  /** Once a run has ended, a cell also takes the type of a value that it is compared with, or throws as in `read`. */
  compare(record: DataRecord, values: JsonObject, names: JsonObject): JsonObject {
    const row: Record<string, Json> = { ...this.read(record, values) };
    const scope = scopeOf({ ...names, row });
    for (const { name, column, against, mayBeText } of this.needs) {
      if (isEmpty(getOwn(record.cells, column))) continue;
      // If one of them fails, the expression itself will say so.
      const others = against
        .map((other) => attempt(() => other(scope)) ?? null)
        .filter((other) => other !== null);
      const other = others.find((each) => typeof each !== "string") ?? others[0];
      if (other === undefined) continue;
      const read = (): Json | undefined => this.#cells.read(record, column, { type: kindOfValue(other) });
      const cell = (mayBeText ? attempt(read) : read()) ?? getOwn(row, name) ?? null;
      // Nobody sees the spaces around a cell.
      setOwn(
        row,
        name,
        typeof cell === "string" && !others.includes(cell) && others.includes(cell.trim())
          ? cell.trim()
          : cell,
      );
    }
    return row;
  }
}

function attempt<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch (error) {
    if (GraphError.is(error)) return undefined;
    throw error;
  }
}
