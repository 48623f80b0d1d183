import { roundAmount } from "@graph/spec/plan";
import {
  average,
  type Difference,
  type Estimate,
  meanInterval,
  pairedDifference,
  ROUNDING,
} from "../report/statistics.ts";
import { addCosts } from "../running/tally.ts";
import type { StoredRow } from "../stored/format.ts";
import type { StoredEvaluation } from "../stored/reading.ts";

export interface VariantScores {
  name: string;
  graph: string;
  model?: string;
  rows: number;
  failed: number;
  scores: Record<string, Estimate & { difference?: Difference }>;
  /** What was really spent and sent, judges included. */
  cost: number | null;
  modelCalls: number;
  cachedCalls: number;
  /** Of the graph's own calls in one run, with no cache. */
  costPerRun: number | null;
  medianLatencyMs: number;
}

export interface RowChoice {
  /** The position of the variant that is compared with the first. */
  variant: number;
  /** Default: all of them. */
  score?: string;
  show: "all" | "worse" | "better" | "failed";
}

export interface RankedRow {
  row: number;
  /** From the baseline. A row in which one score fell and another rose is worse. */
  change: "worse" | "better" | "same";
  /** The baseline's, and then the variant's. */
  results: StoredRow[];
}

type Runs = readonly StoredRow[];

const scoreOf = (runs: Runs, name: string): number =>
  average(runs.map(({ scores }) => scores[name]?.value ?? 0));
const hasFailed = (runs: Runs): boolean => runs.some(({ error }) => error);
const sum = (amounts: readonly number[]): number => amounts.reduce((total, amount) => total + amount, 0);

/** A stored evaluation's results, by variant and row. */
export class Scoreboard {
  readonly #evaluation: StoredEvaluation;
  readonly #variants: Map<number, StoredRow[]>[];

  constructor(evaluation: StoredEvaluation, results: Runs) {
    this.#evaluation = evaluation;
    const byName = new Map(evaluation.variants.map(({ name }) => [name, new Map<number, StoredRow[]>()]));
    for (const result of results) {
      const rows = byName.get(result.variant);
      rows?.set(result.row, [...(rows.get(result.row) ?? []), result]);
    }
    this.#variants = [...byName.values()];
  }

  variants(): VariantScores[] {
    return this.#evaluation.variants.map(({ name, graph, model }, position) => {
      const rows = [...this.#rowsOf(position)];
      const pairs = rows.flatMap(([row, runs]) => {
        const before = this.#baselineFor(position, row);
        return before ? { before, runs } : [];
      });
      const scores = this.#evaluation.scores.map((score) => {
        const [before, after] = [
          pairs.map((pair) => scoreOf(pair.before, score)),
          pairs.map((pair) => scoreOf(pair.runs, score)),
        ];
        const difference = position === 0 ? undefined : pairedDifference(before, after);
        return [score, { ...meanInterval(rows.map(([, runs]) => scoreOf(runs, score))), difference }];
      });
      const all = rows.flatMap(([, runs]) => runs);
      // A run that the limits cut short would make its variant look cheap and quick.
      const whole = all.filter(({ isStopped }) => !isStopped);
      const cost = all.map((run) => run.cost).reduce(addCosts, 0);
      const fullCost = whole.map((run) => run.fullCost).reduce(addCosts, 0);
      const latencies = whole.map(({ latencyMs }) => latencyMs).sort((a, b) => a - b);
      return {
        name,
        graph,
        model,
        rows: rows.length,
        failed: rows.filter(([, runs]) => hasFailed(runs)).length,
        scores: Object.fromEntries(scores),
        cost,
        modelCalls: sum(all.map((run) => run.modelCalls)),
        cachedCalls: sum(all.map((run) => run.cachedCalls)),
        costPerRun: fullCost && roundAmount(fullCost / whole.length),
        medianLatencyMs: latencies[Math.ceil(latencies.length / 2) - 1] ?? 0,
      };
    });
  }

  /** Those that fell the most come first, and then those with the lowest scores. `counts` has each choice of `show`. */
  rank({ variant, score, show }: RowChoice): {
    rows: RankedRow[];
    counts: Record<RowChoice["show"], number>;
  } {
    const names = score === undefined ? this.#evaluation.scores : [score];
    const all = Array.from(this.#rowsOf(variant), ([row, runs]) => {
      const before = this.#baselineFor(variant, row);
      const changes = before ? names.map((name) => scoreOf(runs, name) - scoreOf(before, name)) : [];
      const fall = sum(changes.filter((change) => change < -ROUNDING));
      const change: RankedRow["change"] =
        fall < 0 ? "worse" : changes.some((each) => each > ROUNDING) ? "better" : "same";
      const level = hasFailed(runs) ? -1 : average(names.map((name) => scoreOf(runs, name)));
      return { row, runs, change, fall, level };
    });
    const kinds = {
      all,
      worse: all.filter(({ change }) => change === "worse"),
      better: all.filter(({ change }) => change === "better"),
      failed: all.filter(({ runs }) => hasFailed(runs)),
    };
    const rows = kinds[show]
      .toSorted((a, b) => a.fall - b.fall || a.level - b.level || a.row - b.row)
      .map(({ row, runs, change }) => ({
        row,
        change,
        results: [...((variant > 0 && this.#rowsOf(0).get(row)) || []), ...runs],
      }));
    const { worse, better, failed } = kinds;
    return {
      rows,
      counts: { all: all.length, worse: worse.length, better: better.length, failed: failed.length },
    };
  }

  #rowsOf(position: number): ReadonlyMap<number, Runs> {
    return this.#variants[position] ?? new Map();
  }

  /** Undefined unless both have the row, and the limits stopped neither. */
  #baselineFor(position: number, row: number): Runs | undefined {
    const pair = [0, position].map((at) => this.#rowsOf(at).get(row));
    return position > 0 && pair.every((runs) => runs?.every(({ isStopped }) => !isStopped))
      ? pair[0]
      : undefined;
  }
}
