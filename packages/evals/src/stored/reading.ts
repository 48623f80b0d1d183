import { open } from "node:fs/promises";
import { join } from "node:path";
import { GraphError } from "@graph/spec/errors";
import { namesIn, readJson, readLines } from "./files.ts";
import { FILES, type Header, isId, STORED_VERSION, type StoredRow, type StoredRun } from "./format.ts";
import { isHeld } from "./holder.ts";

export interface StoredEvaluation extends Header {
  /** The next evaluation of its file goes on with one that is `stopped`. */
  status: "running" | "stopped" | "ended";
}

/** A row of the data, with all its runs. */
export interface ComparedRow {
  row: number;
  values: StoredRun["values"];
  results: (StoredRow & Pick<StoredRun, "input" | "output">)[];
}

export const readHeader = (root: string, id: string): Header | undefined =>
  isId(id) ? readJson<Header>(join(root, id, FILES.header)) : undefined;

/** Newest first. Those of a newer release are left out. */
export function headersIn(root: string): Header[] {
  return namesIn(root)
    .flatMap((id) => {
      const header = readHeader(root, id);
      return header?.version === STORED_VERSION ? { ...header, id } : [];
    })
    .sort((a, b) => b.startedAt - a.startedAt);
}

function withStatus(root: string, header: Header): StoredEvaluation {
  if (header.endedAt !== undefined) return { ...header, status: "ended" };
  return { ...header, status: isHeld(join(root, header.id)) ? "running" : "stopped" };
}

/** Newest first. `root` is a project's `.graph/evaluations`. */
export function listEvaluations(root: string): StoredEvaluation[] {
  return headersIn(root).flatMap((header) => (header.purpose === "eval" ? withStatus(root, header) : []));
}

export function findEvaluation(root: string, id: string): StoredEvaluation {
  const header = readHeader(root, id);
  if (!header) throw new GraphError("unknown-evaluation", `There is no evaluation "${id}".`);
  if (header.version === STORED_VERSION) return withStatus(root, { ...header, id });
  throw new GraphError(
    "newer-version",
    `The evaluation "${id}" has version ${header.version}, and this release reads ${STORED_VERSION}. Upgrade Graph.`,
  );
}

/** Every result without its output, by row and then repeat. */
export async function readResults(root: string, id: string): Promise<StoredRow[]> {
  const order = findEvaluation(root, id).variants.map(({ name }) => name);
  const rows: StoredRow[] = [];
  for await (const row of readLines<StoredRow>(join(root, id, FILES.rows))) rows.push(row);
  return rows.sort(
    (a, b) => a.row - b.row || a.repeat - b.repeat || order.indexOf(a.variant) - order.indexOf(b.variant),
  );
}

/** Adds the data and the outputs to some of an evaluation's results, such as one page of them. */
export async function compareRows(
  root: string,
  id: string,
  results: readonly StoredRow[],
): Promise<ComparedRow[]> {
  const rows = new Map<number, ComparedRow>();
  for (const result of results) {
    const { values, input, output } = await readStoredRun(root, id, result.runId);
    const compared = rows.get(result.row) ?? { row: result.row, values, results: [] };
    compared.results.push({ ...result, input, output });
    rows.set(result.row, compared);
  }
  return [...rows.values()];
}

export async function readStoredRun(root: string, id: string, runId: string): Promise<StoredRun> {
  findEvaluation(root, id);
  const unknown = (): GraphError =>
    new GraphError("unknown-run", `The evaluation "${id}" has no run "${runId}".`);
  const [start, length] = /^(\d{1,15})-(\d{1,15})$/.exec(runId)?.slice(1).map(Number) ?? [];
  const file = await open(join(root, id, FILES.runs)).catch(() => Promise.reject(unknown()));
  try {
    if (start === undefined || !length || start + length > (await file.stat()).size) throw unknown();
    const text = (await file.read(Buffer.alloc(length), 0, length, start)).buffer.toString();
    if (!text.endsWith("\n")) throw unknown();
    const stored: StoredRun | null = JSON.parse(text);
    if (!stored?.events) throw unknown();
    return stored;
  } catch (error) {
    throw error instanceof SyntaxError ? unknown() : error;
  } finally {
    await file.close();
  }
}
