import { GraphError } from "@graph/spec/errors";
import { type Kind, kindsOf } from "@graph/spec/internal";
import { getOwn, isList, type Json, type JsonSchema, parseExactJson } from "@graph/spec/json";
import { isMediaSchema } from "@graph/spec/plan";
import { type DataFile, type DataRecord, isEmpty } from "./data-file.ts";
import { type Mark, markShownBy, numberWith } from "./numbers.ts";

const TRUTHS: Record<string, boolean> = { true: true, yes: true, 1: true, false: false, no: false, 0: false };
const NOUNS: Record<Kind, string> = {
  string: "text",
  number: "a number",
  boolean: "true or false",
  array: 'a list in JSON, such as ["a", "b"]',
  object: 'an object in JSON, such as {"a": 1}',
};

export const kindOfValue = (value: Json): Kind => (isList(value) ? "array" : (typeof value as Kind));

/** Reads the cells of a data file as the types that are asked for. */
export class Cells {
  readonly data: DataFile;
  readonly #marks = new Map<string, Mark | undefined>();
  #mayUseCommas: boolean | undefined;

  constructor(data: DataFile) {
    this.data = data;
  }

  /** Undefined if the cell is empty, unless it is text and may be. Throws `invalid-data` if text is none of the type's kinds. */
  read(record: DataRecord, column: string, type: JsonSchema): Json | undefined {
    const cell = getOwn(record.cells, column);
    const kinds = kindsOf(type);
    if (cell === undefined || cell === null) return undefined;
    if (kinds.includes(kindOfValue(cell))) return cell;
    if (typeof cell !== "string")
      return kinds.includes("string") && typeof cell !== "object"
        ? (getOwn(record.spellings, column) ?? String(cell))
        : cell;
    if (isEmpty(cell)) return undefined;
    // It is a path, which the run's start reads.
    if (isMediaSchema(type) || (isMediaSchema(type.items) && !cell.trimStart().startsWith("["))) return cell;
    for (const kind of kinds) {
      const value = this.#parse(cell, kind, column);
      if (value !== undefined && value !== null && kindOfValue(value) === kind) return value;
    }
    throw refusal(column, cell, `and must be ${kinds.map((kind) => NOUNS[kind]).join(", or ")}.`);
  }

  #parse(text: string, kind: Kind, column: string): Json | undefined {
    if (kind === "boolean") return getOwn(TRUTHS, text.trim().toLowerCase());
    if (kind === "number") return this.#number(text, column);
    try {
      return parseExactJson(text, `"${column}"`);
    } catch (error) {
      if (GraphError.is(error)) throw error;
      return undefined;
    }
  }

  #number(text: string, column: string): number | undefined {
    const [point, comma] = [numberWith(".", text), numberWith(",", text)];
    if (point === undefined || comma === undefined || point === comma) return point ?? comma;
    if (!this.#marks.has(column)) {
      const cells = this.data.records.map((record) => getOwn(record.cells, column));
      this.#marks.set(column, markShownBy(cells.filter((cell) => typeof cell === "string")));
    }
    this.#mayUseCommas ??= mayUseCommas(this.data);
    const isPlain = text.includes(".") && !this.#mayUseCommas;
    const mark = this.#marks.get(column) ?? (isPlain ? "." : undefined);
    if (mark) return mark === "." ? point : comma;
    const [small, large] = [point, comma].sort((a, b) => Math.abs(a) - Math.abs(b)) as [number, number];
    throw refusal(column, text, `which may be ${small} or ${large}. Write ${text.trim()}0 or ${large}.`);
  }
}

/** Whether a point may part thousands. Spreadsheets use semicolons where the comma is the decimal mark. */
function mayUseCommas({ separator, records }: DataFile): boolean {
  const showsComma = (cell: Json): boolean => typeof cell === "string" && markShownBy([cell]) === ",";
  return separator === ";" || records.some(({ cells }) => Object.values(cells).some(showsComma));
}

function refusal(column: string, cell: string, problem: string): GraphError {
  const shown = JSON.stringify(cell.length > 60 ? `${cell.slice(0, 60)}…` : cell);
  return new GraphError("invalid-data", `The column "${column}" has ${shown} here, ${problem}`);
}
