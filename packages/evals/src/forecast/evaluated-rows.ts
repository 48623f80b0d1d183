import { join } from "node:path";
import { GraphError } from "@graph/spec/errors";
import { readLines } from "../stored/files.ts";
import { FILES, type Header, hashOf, type StoredRow, type StoredVariant } from "../stored/format.ts";
import { listEvaluations, readStoredRun } from "../stored/reading.ts";
import { Sampler } from "./sample.ts";
import type { Subject } from "./subject.ts";
import type { Candidate } from "./types.ts";

/** For each model, of the present version and of earlier ones. Later evaluations mostly repeat earlier ones. */
const MOST_EVALUATIONS = 3;
const MOST_LINES = 50_000;

async function resultsOf(
  root: string,
  id: string,
): Promise<Pick<StoredRow, "variant" | "row" | "repeat" | "runId" | "error" | "isStopped">[]> {
  const results = [];
  for await (const { variant, row, repeat, runId, error, isStopped } of readLines<StoredRow>(
    join(root, id, FILES.rows),
  ))
    if (results.push({ variant, row, repeat, runId, error, isStopped }) === MOST_LINES) break;
  return results.sort((a, b) => a.repeat - b.repeat || a.row - b.row);
}

/** Data is often sorted, so its first rows are no fair sample. */
function evenly<T>(items: readonly T[], most: number): T[] {
  const length = Math.min(most, items.length);
  return Array.from({ length }, (_, at) => items[Math.floor(((at + 0.5) * items.length) / length)] as T);
}

function candidatesOf(
  root: string,
  header: Header,
  variant: StoredVariant,
  runIds: string[],
  subject: Subject,
): Candidate[] {
  const twins = new Map<string, number>();
  return runIds.map((runId) => ({
    at: header.startedAt,
    isCurrent: variant.version === subject.version,
    isEvaluated: true,
    async open() {
      const stored = await readStoredRun(root, header.id, runId).catch((error) =>
        GraphError.is(error) ? undefined : Promise.reject(error),
      );
      if (!stored?.run) return undefined;
      const sampler = new Sampler(subject);
      for (const event of stored.events) sampler.hear(event);
      if (sampler.isScripted) return undefined;
      // A run's id stands for its input and its repeat. Rows that are alike in one file each count.
      const row = hashOf([variant.version, stored.run.id, stored.values, header.usesCache || header.id]);
      twins.set(row, (twins.get(row) ?? 0) + 1);
      const sample = sampler.sample();
      return {
        model: variant.model,
        key: `${row} ${twins.get(row)}`,
        events: stored.events.length,
        read: async () => sample,
      };
    },
  }));
}

/** The rows of the variants that are this graph, with at most `most` of each. `failed` is of the latest that is current. */
export async function evaluatedCandidates(
  root: string,
  subject: Subject,
  most: number,
): Promise<{ candidates: Candidate[]; failed: number }> {
  const candidates: Candidate[] = [];
  const taken = new Map<string, number>();
  let failed: number | undefined;
  for (const header of listEvaluations(root)) {
    let results: Awaited<ReturnType<typeof resultsOf>> | undefined;
    for (const variant of header.variants) {
      if (!subject.isFile(variant.file) || Object.keys(variant.vars ?? {}).length > 0) continue;
      if (!subject.mayHaveModel(variant.model)) continue;
      const isCurrent = variant.version === subject.version;
      const kind = `${isCurrent} ${variant.model}`;
      taken.set(kind, (taken.get(kind) ?? 0) + 1);
      if ((taken.get(kind) as number) > MOST_EVALUATIONS) continue;
      results ??= await resultsOf(root, header.id);
      const own = results.filter((result) => result.variant === variant.name && !result.isStopped);
      const ended = own.flatMap(({ error, runId }) => (error ? [] : runId));
      if (isCurrent) failed ??= own.length - ended.length;
      candidates.push(...candidatesOf(root, header, variant, evenly(ended, most), subject));
    }
  }
  return { candidates, failed: failed ?? 0 };
}
