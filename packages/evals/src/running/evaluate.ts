import type { Evaluation, Session, SessionOptions, VariantResult } from "../types.ts";
import { openSession } from "./session.ts";

export type Evaluated = Pick<Session, "id" | "spent" | "earlier" | "isIncomplete">;

export interface EvaluateOptions extends SessionOptions {
  /** Hears each result as it comes. None is kept in memory. */
  onResult?(result: VariantResult): void;
}

/** Runs every row of every variant. It rejects with the reason of `signal`, and can then be called again to go on. */
export async function evaluate(
  evaluation: Evaluation,
  { onResult, ...options }: EvaluateOptions = {},
): Promise<Evaluated> {
  const session = await openSession(evaluation, options);
  try {
    for await (const result of session.run(evaluation.variants, evaluation.rows)) onResult?.(result);
  } finally {
    await session.close();
  }
  const { id, spent, earlier, isIncomplete } = session;
  return { id, spent, earlier, isIncomplete };
}
