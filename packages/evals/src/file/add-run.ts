import { appendFile, open } from "node:fs/promises";
import { isDeepStrictEqual } from "node:util";
import type { Store } from "@graph/runtime";
import { mediaIdsIn, nodePlatform, withoutLikelySecrets } from "@graph/runtime/internal";
import { inputOfRun, type TestOptions } from "@graph/runtime/internal/evaluations";
import { InvalidGraphError } from "@graph/spec";
import { GraphError, messageOf } from "@graph/spec/errors";
import { tidyDiagnostics } from "@graph/spec/internal";
import { canonicalJson, getMember, type Json, type JsonObject, mapTexts } from "@graph/spec/json";
import { checkInput } from "@graph/spec/plan";
import { type Ending, endingWith } from "../data/append.ts";
import { columnKey, type DataFile, type DataRecord, findColumn } from "../data/data-file.ts";
import { formatOf, parseData, readDataBytes } from "../data/read.ts";
import type { Subject } from "./graphs.ts";
import type { InputMapping } from "./input.ts";
import { type Opened, openEvaluation } from "./read.ts";
import { hasError } from "./reading.ts";
import { bindColumns } from "./rows.ts";

export interface AddedRun {
  /** False if a row has its input already. */
  added: boolean;
  /** The data file, and the row's line in it. */
  file: string;
  line: number;
  /** The columns that are left to fill in. */
  empty: string[];
  /** Whether something in the input was hidden as a credential. */
  hidden: boolean;
  /** What else the run was given, such as `vars` or a `thread`. A row has only its input. */
  leftOut: string[];
}

const refusal = (id: string, reason: string): GraphError =>
  new GraphError("invalid-usage", `Run "${id}" was not added. ${reason}`);

/** Data files are read with LF line ends. */
const comparable = (value: Json): string =>
  canonicalJson(mapTexts(value, (text) => text.replace(/\r\n?/g, "\n")));

/** Adds a run's input to the data of the one evaluation in `files` that has its graph. */
export async function addRun(
  files: readonly string[],
  store: Store,
  id: string,
  options: TestOptions,
): Promise<AddedRun> {
  const run = await inputOfRun(nodePlatform, store, id);
  if (mediaIdsIn(run.input).length > 0)
    throw new GraphError(
      "invalid-call",
      `The input of run "${id}" has media, which a row names by a path. Put the file beside the data, and add the row by hand.`,
    );
  const input = withoutLikelySecrets(run.input) as JsonObject;
  const { opened, subject } = await evaluationOf(run.graph, id, files, options);
  const read = opened.data as DataFile;
  const data = { ...read, columns: columnsFor(input, opened, read) };
  const mapping = mappingOf(subject, opened, data);
  const copied = new Map(
    mapping.copied.map(({ column, path }) => [column, path.reduce<Json>(getMember, input)]),
  );
  const computed = [...mapping.columns].find((column) => !copied.has(column));
  if (computed !== undefined)
    throw refusal(
      id,
      `"input" computes a value from the column "${computed}", which cannot be worked back. Add the row by hand.`,
    );

  const empty = data.columns.filter((column) => column !== "" && !copied.has(column));
  const hidden = run.hasCredentials || comparable(input) !== comparable(run.input);
  const known = data.records.find(
    (record) => comparable(inputFrom(record, mapping, subject)) === comparable(input),
  );
  if (known)
    return { added: false, file: data.file, line: known.line, empty: [], hidden, leftOut: run.others };

  const row = Object.fromEntries(
    data.columns.filter(Boolean).map((column) => [column, copied.get(column) ?? null]),
  );
  const bytes = await readDataBytes(data.file);
  const ending = endingWith(row, data, bytes);
  // Nothing is written unless the file then reads as it did, with a row that gives this input.
  const after = reread(Buffer.concat([bytes.subarray(0, ending.position), ending.bytes]), opened, data.file);
  const record = after?.records[data.records.length];
  if (!after || !record || !isDeepStrictEqual(after.records.slice(0, -1), data.records))
    throw refusal(id, `"${data.file}" would not read back with its row at the end. Add the row by hand.`);
  const given = inputFrom(record, mappingOf(subject, opened, after), subject);
  if (given === null) throw refusal(id, "Its input does not fit the graph as it is now.");
  const lost = Object.keys({ ...input, ...given }).find(
    (field) => comparable(getMember(input, field)) !== comparable(getMember(given, field)),
  );
  if (lost !== undefined)
    throw refusal(
      id,
      `No row would give the same "${lost}". Give that field a column of its own, or add the row by hand.`,
    );
  await write(data.file, ending, bytes.length);
  return { added: true, file: data.file, line: record.line, empty, hidden, leftOut: run.others };
}

async function evaluationOf(
  graph: string,
  id: string,
  files: readonly string[],
  options: TestOptions,
): Promise<{ opened: Opened; subject: Subject }> {
  const found = [];
  for (const file of files) {
    const opened = await openEvaluation(file, options);
    const subject = opened.variants.find((each) => each.subject.graph.plan.name === graph)?.subject;
    if (subject || opened.variants.length === 0) assertSound(opened);
    if (subject) found.push({ file, opened, subject });
  }
  const [first, another] = found;
  if (!first)
    throw refusal(id, `It is a run of "${graph}", which is not the graph of ${files.join(" or ")}.`);
  if (another)
    throw refusal(id, `Name one of its graph's evaluations: ${found.map(({ file }) => file).join(", ")}.`);
  return first;
}

function assertSound({ diagnostics }: Opened): void {
  if (hasError(diagnostics)) throw new InvalidGraphError(tidyDiagnostics(diagnostics));
}

/** An empty file has no columns yet, and a row that is an object may bring a field of its own. */
function columnsFor(input: JsonObject, { keys, wanted }: Opened, data: DataFile): string[] {
  const isOpen = formatOf(data.file) !== "table" && keys.input === undefined;
  const names = data.columns.length === 0 ? wanted : isOpen ? Object.keys(input) : [];
  const added = new Map(
    names.filter((name) => !findColumn(data, name)).map((name) => [columnKey(name), name]),
  );
  return [...data.columns, ...added.values()];
}

function mappingOf(subject: Subject, opened: Opened, data: DataFile): InputMapping {
  const { inputs } = bindColumns({ ...opened, data });
  assertSound(opened);
  return inputs.get(subject) as InputMapping;
}

/** Null if the row does not fit. */
function inputFrom(record: DataRecord, mapping: InputMapping, { names }: Subject): JsonObject | null {
  try {
    return checkInput(names.program.root, mapping.render(record), "The input");
  } catch (error) {
    if (GraphError.is(error)) return null;
    throw error;
  }
}

function reread(bytes: Buffer, { wanted }: Opened, file: string): DataFile | undefined {
  try {
    return parseData(bytes, file, wanted);
  } catch (error) {
    if (GraphError.is(error)) return undefined;
    throw error;
  }
}

async function write(file: string, { position, bytes }: Ending, length: number): Promise<void> {
  try {
    if (position === length) return await appendFile(file, bytes);
    const handle = await open(file, "r+");
    await handle.write(bytes, 0, bytes.length, position).finally(() => handle.close());
  } catch (error) {
    throw new GraphError("unwritable-file", `Cannot write "${file}": ${messageOf(error)}.`);
  }
}
