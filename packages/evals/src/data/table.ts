import { nearest } from "@graph/spec/internal";
import { setOwn } from "@graph/spec/json";
import papa from "papaparse";
import {
  columnKey,
  type DataRecord,
  dataError,
  isEmpty,
  MAX_ROWS,
  type Records,
  tooManyRows,
} from "./data-file.ts";

/** Stands for the separator of a single column, whose text may have commas. */
export const NO_SEPARATOR = "\x1f";
const SEPARATORS = [",", ";", "\t", "|"];
const MOST_ABOVE_HEADER = 50;

/** What a spreadsheet takes for a formula, after any apostrophes that keep it from doing so. */
export const FORMULA = /^'*(\s*[=+\-@]|[\t\r])/;

interface Line {
  line: number;
  cells: string[];
  hasBadQuote: boolean;
}

interface Header extends Line {
  separator: string;
  /** How well it matches the columns that are wanted. */
  match: number;
}

/** `text` has LF line ends. `wanted` are the columns that the evaluation names, which tell the header from a title. */
export function readTable(text: string, file: string, wanted: readonly string[]): Records {
  const [hint = "", stated] = /^"?sep=(.)"?[,;\t]*\n/i.exec(text) ?? [];
  const body = hint ? `\n${text.slice(hint.length)}` : text;
  const header = findHeader(body, stated ? [stated] : SEPARATORS, wanted);
  if (!header) return { columns: [], records: [] };
  if (header.hasBadQuote) throw badQuote(file, header.line);
  const columns = columnsOf(header, file);
  const separator = header.cells.length === 1 && !stated ? NO_SEPARATOR : header.separator;
  const start = body.split("\n", header.line - 1).reduce((length, line) => length + line.length + 1, 0);

  const records: DataRecord[] = [];
  eachLine(body.slice(start), separator, header.line, ({ line, cells, hasBadQuote }) => {
    if (hasBadQuote) throw badQuote(file, line);
    // Files that were joined repeat their header.
    if (line === header.line || (columns.length > 1 && header.cells.every((name, at) => name === cells[at])))
      return true;
    if (records.length === MAX_ROWS) throw tooManyRows(file, line);
    const width = cells.findLastIndex((cell) => !isEmpty(cell)) + 1;
    if (width > columns.length) {
      const problem = `This row has ${width} cells, and the header on line ${header.line} has ${columns.length}.`;
      throw dataError(
        file,
        line,
        `${problem} Put quotes around a cell that holds ${JSON.stringify(separator)}.`,
      );
    }
    const isTyped = isSpaced(header.cells) && isSpaced(cells);
    const values: Record<string, string> = {};
    for (const [at, column] of columns.entries()) {
      const cell = at > 0 && isTyped ? cells[at]?.slice(1) : cells[at];
      if (column === "" || cell === undefined) continue;
      setOwn(values, column, cell.startsWith("'") && FORMULA.test(cell) ? cell.slice(1) : cell);
    }
    records.push({ line, cells: values });
    return true;
  });
  return { columns, records, separator };
}

/** Whether a space follows each separator, as when a person types the file. */
const isSpaced = (cells: readonly string[]): boolean => cells.slice(1).every((cell) => cell.startsWith(" "));

const badQuote = (file: string, line: number): Error =>
  dataError(
    file,
    line,
    'A cell of this row starts with a quote that is not closed at the cell\'s end. Close it, and write a quote inside a cell as "".',
  );

/** Passes over empty rows, and goes on while `visit` gives true. */
function eachLine(text: string, delimiter: string, first: number, visit: (line: Line) => boolean): void {
  let line = first;
  papa.parse<string[]>(text, {
    delimiter,
    newline: "\n",
    fastMode: false,
    step({ data: cells, errors }, parser) {
      const hasBadQuote = errors.length > 0;
      const isBlank = cells.every(isEmpty) || (cells.length === 1 && /^[\s,;]*$/.test(cells[0] as string));
      if ((hasBadQuote || !isBlank) && !visit({ line, cells, hasBadQuote })) parser.abort();
      for (const cell of cells) line += cell.split("\n").length - 1;
      line++;
    },
  });
}

const filled = ({ cells }: Line): number => cells.filter((cell) => !isEmpty(cell)).length;

/** The library guesses a separator from the first lines' widths, which a title or a single column misleads. */
function findHeader(
  text: string,
  separators: readonly string[],
  wanted: readonly string[],
): Header | undefined {
  const keys = [...new Set(wanted.map(columnKey))];
  const candidates = separators.flatMap((separator) => {
    const lines: Header[] = [];
    eachLine(text, separator, 1, (line) => {
      const names = line.cells.filter((cell) => cell.length < 200).map((cell) => columnKey(unquoted(cell)));
      const match = keys.reduce(
        (sum, key) => sum + (names.includes(key) ? 1 : nearest(key, names) ? 0.5 : 0),
        0,
      );
      return lines.push({ ...line, separator, match }) < MOST_ABOVE_HEADER;
    });
    // One cell that happens to hold a column's name does not make the rows above it a title.
    const isTitle = (above: Header, line: Header): boolean =>
      line.match > 1 || filled(above) < Math.max(2, filled(line));
    return lines.filter((line, at) => lines.slice(0, at).every((above) => isTitle(above, line)));
  });
  const rank = (line: Header): number => line.match || Math.min(filled(line), 2) / 10;
  return candidates.sort(
    (a, b) => rank(b) - rank(a) || a.line - b.line || b.cells.length - a.cells.length,
  )[0];
}

/** A quote after a space does not start a quoted cell for the library. */
const unquoted = (heading: string): string => heading.trim().replace(/^"(.*)"$/, "$1");

function columnsOf({ cells, line }: Header, file: string): string[] {
  const columns = cells.map(unquoted);
  const seen = new Set<string>();
  for (const column of columns.filter(Boolean)) {
    if (seen.has(columnKey(column)))
      throw dataError(file, line, `Two columns are named "${column}". Rename one.`);
    seen.add(columnKey(column));
  }
  return columns.slice(0, columns.findLastIndex(Boolean) + 1);
}
