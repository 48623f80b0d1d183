import { setMaxListeners } from "node:events";
import { resolve } from "node:path";
import type { Graph } from "@graph/runtime";
import { NOTHING_GIVEN, Paces, programOf, systemClock } from "@graph/runtime/internal/evaluations";
import { GraphError, messageOf } from "@graph/spec/errors";
import type { Json } from "@graph/spec/json";
import { versionOf } from "../forecast/version.ts";
import { scorersOf } from "../scoring/scores.ts";
import { DEFAULT_FOLDER, type StoredVariant } from "../stored/format.ts";
import { readStoredRun } from "../stored/reading.ts";
import { EvaluationWriter } from "../stored/writer.ts";
import type {
  Evaluation,
  Exchange,
  Row,
  Session,
  SessionOptions,
  Spent,
  Variant,
  VariantResult,
} from "../types.ts";
import { unlessAborted } from "./abort.ts";
import { exchangesIn } from "./journal.ts";
import { Ledger } from "./ledger.ts";
import { Limit } from "./limit.ts";
import { play, type Stage } from "./play.ts";
import { inPool } from "./pool.ts";
import { RowRunner } from "./row-runner.ts";
import { withoutSecrets } from "./secrets.ts";
import { Subjects, withRealModels } from "./subject.ts";
import { nothingSpent } from "./tally.ts";

async function describe({ name, graph, model, vars }: Variant): Promise<StoredVariant> {
  const { hash } = await programOf(graph.plan, graph.dir);
  return {
    name,
    graph: graph.plan.name,
    file: graph.file,
    planHash: hash,
    version: versionOf(graph.plan),
    model,
    vars: withoutSecrets(vars),
  };
}

/** Checks every variant and score before anything is stored or spent. Close it however it ends. */
export async function openSession(evaluation: Evaluation, given: SessionOptions = {}): Promise<Session> {
  const { folder = DEFAULT_FOLDER, cache = true, purpose = "eval", store } = given;
  const { name, file, rows, scores, variants, repeat, concurrency, require, limits } = evaluation;
  const { handlers, providers, tools, toolSources, formats } = given;
  const options = withRealModels({ handlers, providers, tools, toolSources, formats });
  const subjects = new Subjects(options, evaluation);
  const scorers = await scorersOf(evaluation);
  for (const variant of variants) await subjects.ofVariant(variant);
  for (const { judge } of scorers) if (judge) await subjects.of(judge.graph, judge.model);

  const described = {
    file: resolve(file),
    name,
    purpose,
    usesCache: cache,
    repeat,
    require,
    limits,
    rows: rows.length,
    scores: scores.map((score) => score.name),
    variants: await Promise.all(variants.map(describe)),
  };
  let writer: EvaluationWriter | undefined;
  let ledger: Ledger;
  try {
    writer = new EvaluationWriter(resolve(folder), described);
    ledger = await Ledger.open(writer.ledgerFile, limits, writer.id, store);
  } catch (error) {
    writer?.close();
    throw unwritable(folder, error);
  }

  const closing = new AbortController();
  const signal = AbortSignal.any([closing.signal, ...(given.signal ? [given.signal] : [])]);
  setMaxListeners(0, signal);
  const spent: Spent = nothingSpent();
  const shared = {
    replies: writer.replies,
    limit: new Limit(ledger),
    paces: new Paces(systemClock),
    spent,
    uncachedCost: 0,
    asking: new Map(),
  };
  const stage: Stage = { shared, options, signal };
  const runner = new RowRunner({ stage, subjects, scorers, writer, rows: cache ? undefined : rows });
  const { root, id } = writer;
  const working = new Set<Promise<unknown>>();
  let isBroken = false;
  /** Rejects as soon as the session is stopped, even if a score's code never returns. */
  const tracked = <Result>(work: () => Promise<Result>): Promise<Result> => {
    const result = unlessAborted(signal, work).catch((error) => {
      if (signal.aborted || GraphError.is(error)) throw error;
      isBroken = true;
      throw unwritable(folder, error);
    });
    const forget = (): unknown => working.delete(result);
    working.add(result);
    result.then(forget, forget);
    return result;
  };

  function* tasksOf(
    chosen: readonly Variant[],
    some: readonly Row[],
  ): Iterable<() => Promise<VariantResult>> {
    for (let time = 0; time < repeat; time++)
      // Each goes first in turn, so that a limit stops them all alike.
      for (const row of some)
        for (const position of chosen.keys()) {
          const variant = chosen[(position + row.index) % chosen.length] as Variant;
          yield () => tracked(() => runner.run(variant, row, time));
        }
  }

  return {
    id,
    spent,
    get uncachedCost() {
      return shared.uncachedCost;
    },
    earlier: ledger.earlier,
    get isIncomplete() {
      return runner.isIncomplete;
    },
    run: (chosen, some) => inPool(tasksOf([chosen].flat(), some), concurrency),
    async ask(graph: Graph, input: Json, { model, sample = 0 } = {}): Promise<Json> {
      const script = { ...NOTHING_GIVEN, input, model, timeoutMs: Infinity };
      const subject = await subjects.of(graph, model);
      const { output = null, error } = await tracked(() => play(stage, subject, script, ["ask", sample]));
      if (error) throw new GraphError(error.code, error.message);
      return output;
    },
    exchanges: async (runId): Promise<Exchange[]> =>
      exchangesIn((await readStoredRun(root, id, runId)).events),
    async close() {
      if (closing.signal.aborted) return;
      const hasEnded = !signal.aborted && !isBroken;
      closing.abort(new GraphError("closed", "The evaluation is closed."));
      await Promise.allSettled(working);
      let isBooked = false;
      try {
        await ledger.close();
        isBooked = true;
      } finally {
        writer.close(hasEnded && isBooked ? { isIncomplete: runner.isIncomplete } : undefined);
      }
    },
  };
}

/** Explains a fault of the file system, and leaves any other error as it is. */
function unwritable(folder: string, error: unknown): unknown {
  if (!("syscall" in Object(error))) return error;
  return new GraphError(
    "store-unavailable",
    `Cannot keep the evaluation in "${folder}": ${messageOf(error)}`,
  );
}
