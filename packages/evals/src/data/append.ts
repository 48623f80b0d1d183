import { printFlow } from "@graph/spec/internal";
import { getOwn, type Json, type JsonObject, toText } from "@graph/spec/json";
import papa from "papaparse";
import type { DataFile } from "./data-file.ts";
import { decode, encode, encodingOf } from "./decode.ts";
import { markShownBy } from "./numbers.ts";
import { formatOf } from "./read.ts";
import { FORMULA, NO_SEPARATOR } from "./table.ts";

/** What to write over a file from a position on. All before it stays as it is, byte for byte. */
export interface Ending {
  position: number;
  bytes: Buffer;
}

/** The end of the file with one more row, in the file's own encoding, line ends and order of columns. */
export function endingWith(row: JsonObject, data: DataFile, bytes: Buffer): Ending {
  const text = decode(bytes, data.file);
  const format = formatOf(data.file);
  const [newline] = /\r\n?|\n/.exec(text) ?? ["\n"];
  const lineStart = text === "" || /[\r\n]$/.test(text) ? "" : "\n";
  let [added, kept] = ["", ""];
  if (format === "table") added = `${lineStart}${tableLines(row, data, text.trim() === "")}\n`;
  else if (format === "lines") added = `${lineStart}${JSON.stringify(row)}\n`;
  else if (format === "yaml" && !/^\s*\[/.test(text.replace(/^(---|\s*#.*)/gm, ""))) {
    const indent = /^( *)-\s/m.exec(text)?.[1] ?? "";
    const pairs = Object.entries(row).map(
      ([key, cell]) => `${printFlow(key)}:${cell === null ? "" : ` ${printFlow(cell)}`}`,
    );
    added = `${lineStart}${indent}- ${pairs.join(`\n${indent}  `)}\n`;
  } else if (text.trim() === "") added = `[\n  ${printFlow(row, true)}\n]\n`;
  else {
    const before = text.slice(0, text.lastIndexOf("]")).trimEnd();
    kept = text.slice(before.length);
    added = `${/[[,]$/.test(before) ? "" : ","}\n  ${printFlow(row, true)}`;
  }
  const encoding = encodingOf(bytes);
  return {
    position: bytes.length - encode(kept, encoding).length,
    bytes: encode(added.replace(/\r\n?|\n/g, newline) + kept, encoding),
  };
}

function tableLines(row: JsonObject, data: DataFile, needsHeader: boolean): string {
  const { columns, separator = /\.tsv$/i.test(data.file) ? "\t" : "," } = data;
  const cells = columns.map((column) => cellText(getOwn(row, column) ?? null, column, data));
  const delimiter = separator === NO_SEPARATOR ? "," : separator;
  return papa.unparse(needsHeader ? [columns, cells] : [cells], { delimiter, newline: "\n" });
}

function cellText(value: Json, column: string, { records, separator }: DataFile): string {
  if (typeof value !== "number") return FORMULA.test(toText(value)) ? `'${toText(value)}` : toText(value);
  const shown = markShownBy(records.map(({ cells }) => toText(getOwn(cells, column))));
  // With three decimals it could be taken for thousands.
  const text = String(value).replace(/^-?[1-9]\d{0,2}\.\d{3}$/, "$&0");
  return text.replace(".", shown ?? (separator === ";" ? "," : "."));
}
