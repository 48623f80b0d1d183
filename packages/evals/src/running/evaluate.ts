import type { StoredRow } from "../stored/format.ts";
import type { Evaluation, RowResult, Session, SessionOptions } from "../types.ts";
import { openSession } from "./session.ts";

export interface EvaluateOptions extends SessionOptions {
  onResult?(result: RowResult & { variant: string }): void;
}

export interface Evaluated extends Pick<Session, "id" | "spent" | "earlier" | "isIncomplete"> {
  /** In the evaluation's order, each by row and then repeat. Outputs stay on the disk: `readStoredRun` gives one. */
  variants: { name: string; results: StoredRow[] }[];
}

/** Runs every row of every variant. It rejects with the reason of `signal`, and can then be called again to go on. */
export async function evaluate(evaluation: Evaluation, { onResult, ...options }: EvaluateOptions = {}): Promise<Evaluated> {
  const session = await openSession(evaluation, options);
  const byVariant = new Map(evaluation.variants.map(({ name }) => [name, [] as StoredRow[]]));
  try {
    for await (const result of session.run(evaluation.variants, evaluation.rows)) {
      const { output: _output, ...kept } = result;
      byVariant.get(result.variant)?.push(kept);
      onResult?.(result);
    }
  } finally {
    await session.close();
  }
  const { id, spent, earlier, isIncomplete } = session;
  const variants = Array.from(byVariant, ([name, results]) => ({
    name,
    results: results.sort((a, b) => a.row - b.row || a.repeat - b.repeat),
  }));
  return { id, spent, earlier, isIncomplete, variants };
}
