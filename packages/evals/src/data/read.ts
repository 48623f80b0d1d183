import { readFile, stat } from "node:fs/promises";
import { extname } from "node:path";
import { GraphError, messageOf } from "@graph/spec/errors";
import { getOwn } from "@graph/spec/json";
import type { DataFile } from "./data-file.ts";
import { decode } from "./decode.ts";
import { readJson, readJsonLines, readYaml } from "./objects.ts";
import { readTable } from "./table.ts";

const MAX_MB = 64;
const READERS = { table: readTable, lines: readJsonLines, json: readJson, yaml: readYaml };
const FORMATS: Record<string, keyof typeof READERS> = {
  ".csv": "table",
  ".tsv": "table",
  ".txt": "table",
  ".jsonl": "lines",
  ".ndjson": "lines",
  ".json": "json",
  ".yaml": "yaml",
  ".yml": "yaml",
};

export function formatOf(file: string): keyof typeof READERS {
  const format = getOwn(FORMATS, extname(file).toLowerCase());
  if (format) return format;
  throw new GraphError(
    "unreadable-file",
    `Cannot read rows from "${file}". Save it as .csv, .tsv, .jsonl, .json or .yaml.`,
  );
}

export async function readDataBytes(file: string): Promise<Buffer> {
  try {
    const entry = await stat(file);
    if (!entry.isFile()) throw new Error("it is not a regular file");
    if (entry.size > MAX_MB * 2 ** 20)
      throw new Error(`it is larger than ${MAX_MB} MB. Take a sample of its rows`);
    return await readFile(file);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ENOENT")
      throw new GraphError("missing-file", `There is no data file "${file}".`);
    throw new GraphError("unreadable-file", `Cannot read "${file}": ${messageOf(error)}.`);
  }
}

/** Throws `invalid-graph`, with diagnostics in the data file. `wanted` are the columns that the evaluation names. */
export function parseData(bytes: Buffer, file: string, wanted: readonly string[]): DataFile {
  const read = READERS[formatOf(file)];
  return { file, ...read(decode(bytes, file).replace(/\r\n?/g, "\n"), file, wanted) };
}
