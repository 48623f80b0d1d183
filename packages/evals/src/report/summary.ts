import { getMember, type Json, toText } from "@graph/spec/json";
import { roundAmount } from "@graph/spec/plan";
import { isMissingKey, outageOf } from "../running/outages.ts";
import type { Evaluation, RowResult, Session } from "../types.ts";
import {
  average,
  type Difference,
  type Estimate,
  meanInterval,
  pairedDifference,
  ROUNDING,
} from "./statistics.ts";

const MOST_LISTED = 20;
const LONGEST_EXCERPT = 200;

/** A row to look at, with the run that shows it. */
export interface RowNote {
  row: number;
  /** In the data file. */
  line: number;
  runId: string;
  /** The start of each, as text. */
  input: string;
  labels?: string;
  output?: string;
  error?: { code: string; message: string };
}

export interface WorseRow extends RowNote {
  /** The scores that fell. */
  scores: Record<string, { baseline: number; value: number; reason?: string }>;
}

export interface LowRow extends RowNote {
  /** Its scores that are below what is required, of those that the variant misses. */
  scores: Record<string, { value: number; reason?: string }>;
}

export interface ScoreReport extends Estimate {
  /** From the baseline, on the same rows. */
  difference?: Difference;
  required?: number;
  /** The runs for which it could not be worked out, and was 0. */
  errors?: { count: number; first: string };
  /** Whether the mean is at least `required`. */
  ok: boolean;
}

export interface VariantReport extends Pick<RowResult, "cost" | "modelCalls" | "cachedCalls"> {
  name: string;
  rows: number;
  /** The rows of which a run failed. */
  failed: number;
  /** Those of them that the limits stopped. */
  stopped: number;
  /** The tools and commands that were neither scripted nor live. */
  placeholders: string[];
  scores: Record<string, ScoreReport>;
  /** Of the graph's own calls in one run, with no cache. */
  costPerRun: number | null;
  latencyMs: { median: number; p95: number };
  /** The first few. */
  failures: RowNote[];
  /** How many rows have a lower score than in the baseline, and those that fell the most. */
  worse?: { count: number; rows: WorseRow[] };
  /** If it misses what is required: how many rows that ended well are to blame, and the lowest. */
  lowest?: { count: number; rows: LowRow[] };
  /** The runs in which a model or a judge gave no answer. Not `ok` if that is all of them, or a key is missing. */
  outages?: { count: number; first: string; ok: boolean };
}

export interface EvaluationReport {
  /** Every variant has every score that is required, its models could be reached, and the limits stopped no row. */
  ok: boolean;
  /** That of the stored evaluation. */
  id: string;
  /** Why the limits stopped a row. */
  stop?: string;
  /** What was spent before a kill, if this went on from one. */
  earlier?: Session["earlier"];
  file: string;
  name: string;
  data: string;
  repeat: number;
  /** The rows that were left out for an empty label. */
  unlabelled: number;
  variants: VariantReport[];
}

/** What is kept of a row's runs: their scores, and a little of the worst. */
interface RowTally {
  runs: number;
  sums: number[];
  worst: Pick<RowNote, "runId" | "output" | "error"> & { total: number; reasons: (string | undefined)[] };
}

interface VariantTally extends Pick<RowResult, "cost" | "fullCost" | "modelCalls" | "cachedCalls"> {
  rows: Map<number, RowTally>;
  latencies: number[];
  stopped: Set<number>;
  placeholders: Set<string>;
  errors: Map<string, NonNullable<ScoreReport["errors"]>>;
  outages?: { count: number; first: string; lacksKey: boolean };
}

const plus = (a: number | null, b: number | null): number | null => (a === null || b === null ? null : a + b);

/** Copied, since a slice would keep the whole text in memory. */
function excerpt(value: Json): string {
  const text = toText(value);
  const start = [...text.slice(0, LONGEST_EXCERPT)].join("");
  return text.length > LONGEST_EXCERPT ? `${start.replace(/\p{Cs}$/u, "")}…` : start;
}

/** Takes the results of an evaluation as they come, in any order, and sums them up. */
export class Summary {
  readonly #evaluation: Evaluation;
  readonly #tallies: Map<string, VariantTally>;
  #stop: string | undefined;

  constructor(evaluation: Evaluation) {
    this.#evaluation = evaluation;
    const nothing = { cost: 0, fullCost: 0, modelCalls: 0, cachedCalls: 0 };
    this.#tallies = new Map(
      evaluation.variants.map(({ name }) => [
        name,
        {
          ...nothing,
          rows: new Map(),
          latencies: [],
          stopped: new Set(),
          placeholders: new Set(),
          errors: new Map(),
        },
      ]),
    );
  }

  add(variant: string, result: RowResult): void {
    const tally = this.#tallies.get(variant) as VariantTally;
    tally.cost = plus(tally.cost, result.cost);
    tally.modelCalls += result.modelCalls;
    tally.cachedCalls += result.cachedCalls;
    for (const name of result.placeholders ?? []) tally.placeholders.add(name);
    for (const [name, { isError, reason = "" }] of Object.entries(result.scores)) {
      const { count = 0, first = excerpt(reason) } = tally.errors.get(name) ?? {};
      if (isError) tally.errors.set(name, { count: count + 1, first });
    }
    const outage = outageOf(result);
    if (outage) {
      const { count = 0, first = excerpt(outage.message), lacksKey = false } = tally.outages ?? {};
      tally.outages = { count: count + 1, first, lacksKey: lacksKey || isMissingKey(outage) };
    }
    // A run that was cut short would make its variant look cheap and quick.
    if (result.isStopped) {
      tally.stopped.add(result.row);
      this.#stop ??= result.error?.message;
    } else {
      tally.latencies.push(result.latencyMs);
      tally.fullCost = plus(tally.fullCost, result.fullCost);
    }

    const { runId, output, error } = result;
    const scores = this.#evaluation.scores.map(({ name }) => result.scores[name]);
    const values = scores.map((score) => score?.value ?? 0);
    const total = error ? -1 : average(values);
    const before = tally.rows.get(result.row);
    const run = {
      total,
      runId,
      output: output === undefined ? undefined : excerpt(output),
      error: error && { code: error.code, message: excerpt(error.message) },
      reasons: scores.map((score) => score?.reason && excerpt(score.reason)),
    };
    tally.rows.set(result.row, {
      runs: (before?.runs ?? 0) + 1,
      sums: values.map((value, at) => value + (before?.sums[at] ?? 0)),
      worst: before && before.worst.total <= total ? before.worst : run,
    });
  }

  report({ id, earlier }: Pick<Session, "id" | "earlier">): EvaluationReport {
    const { file, name, dataFile: data, repeat, unlabelled } = this.#evaluation;
    const variants = this.#evaluation.variants.map((_, at) => this.#variant(at));
    const ok = variants.every(
      ({ scores, stopped, outages }) =>
        stopped === 0 && outages?.ok !== false && Object.values(scores).every((score) => score.ok),
    );
    return { ok, id, file, name, data, repeat, unlabelled, stop: this.#stop, earlier, variants };
  }

  #variant(position: number): VariantReport {
    const { variants, scores, require, rows, labels } = this.#evaluation;
    const [baseline, tally] = [0, position].map((at) => [...this.#tallies.values()][at]) as [
      VariantTally,
      VariantTally,
    ];
    const variant = variants[position] as Evaluation["variants"][number];
    const done = rows.filter(({ index }) => tally.rows.has(index));
    const isPaired = (index: number): boolean =>
      [baseline, tally].every((each) => each.rows.has(index) && !each.stopped.has(index));
    const paired = position === 0 ? [] : done.filter(({ index }) => isPaired(index));
    const scoreIn = (of: VariantTally, index: number, score: number): number => {
      const { sums, runs } = of.rows.get(index) as RowTally;
      return (sums[score] as number) / runs;
    };
    const worstOf = (index: number): RowTally["worst"] => (tally.rows.get(index) as RowTally).worst;
    const noteOn = (row: (typeof rows)[number]): RowNote => {
      const { runId, output, error } = worstOf(row.index);
      const cells = labels.map((column) => [column, getMember(row.values, column)]);
      return {
        row: row.index,
        line: row.line,
        runId,
        input: excerpt(variant.inputOf(row)),
        labels: labels.length > 0 ? excerpt(Object.fromEntries(cells)) : undefined,
        output,
        error,
      };
    };

    const reports = scores.map(({ name }, at): [string, ScoreReport] => {
      const column = (of: VariantTally, some: typeof rows): number[] =>
        some.map(({ index }) => scoreIn(of, index, at));
      const estimate = meanInterval(column(tally, done));
      const difference =
        position === 0 ? undefined : pairedDifference(column(baseline, paired), column(tally, paired));
      const required = Object.hasOwn(require, name) ? require[name] : undefined;
      return [
        name,
        {
          ...estimate,
          difference,
          required,
          errors: tally.errors.get(name),
          ok: estimate.mean >= (required ?? 0) - ROUNDING,
        },
      ];
    });
    const worse = paired.flatMap((row) => {
      const fallen = scores.flatMap(({ name }, at) => {
        const [before, value] = [scoreIn(baseline, row.index, at), scoreIn(tally, row.index, at)];
        return value < before - ROUNDING
          ? [[name, { baseline: before, value, reason: worstOf(row.index).reasons[at] }] as const]
          : [];
      });
      const fall = fallen.reduce((sum, [, score]) => sum + score.baseline - score.value, 0);
      return fallen.length > 0 ? { row, fall, scores: Object.fromEntries(fallen) } : [];
    });
    const fallenMost = worse.sort((a, b) => b.fall - a.fall).slice(0, MOST_LISTED);
    const failed = done.filter(({ index }) => worstOf(index).error);
    const low = done.flatMap((row) => {
      const { error, reasons } = worstOf(row.index);
      const short = reports.flatMap(([name, { ok, required = 0 }], at) => {
        const value = scoreIn(tally, row.index, at);
        return ok || error || value >= required ? [] : [[name, { value, reason: reasons[at] }] as const];
      });
      const gap = short.reduce((sum, [, { value }]) => sum + 1 - value, 0);
      return short.length > 0 ? { row, gap, scores: Object.fromEntries(short) } : [];
    });
    const lowest = low.sort((a, b) => b.gap - a.gap).slice(0, MOST_LISTED);
    const { outages } = tally;
    const latencies = tally.latencies.toSorted((a, b) => a - b);
    const percentile = (share: number): number => latencies[Math.ceil(share * latencies.length) - 1] ?? 0;
    return {
      name: variant.name,
      rows: done.length,
      failed: failed.length,
      stopped: tally.stopped.size,
      placeholders: [...tally.placeholders],
      scores: Object.fromEntries(reports),
      cost: tally.cost && roundAmount(tally.cost),
      modelCalls: tally.modelCalls,
      cachedCalls: tally.cachedCalls,
      costPerRun: tally.fullCost && roundAmount(tally.fullCost / latencies.length),
      latencyMs: { median: percentile(0.5), p95: percentile(0.95) },
      failures: failed
        .filter(({ index }) => !tally.stopped.has(index))
        .slice(0, MOST_LISTED)
        .map(noteOn),
      worse:
        position === 0
          ? undefined
          : {
              count: worse.length,
              rows: fallenMost.map((each) => ({ ...noteOn(each.row), scores: each.scores })),
            },
      lowest: lowest[0] && {
        count: low.length,
        rows: lowest.map((each) => ({ ...noteOn(each.row), scores: each.scores })),
      },
      outages: outages && {
        count: outages.count,
        first: outages.first,
        ok: !outages.lacksKey && outages.count < latencies.length,
      },
    };
  }
}
