import { GraphError } from "@graph/spec/errors";
import type { Evaluation } from "../types.ts";
import type { Allowance } from "./search/allowance.ts";
import { PER_KIND, takesExamples } from "./search/examples.ts";
import { instructionsOf, MINIBATCH, roundsFor } from "./search/instructions.ts";
import { otherModels } from "./search/models.ts";
import type { Trials } from "./search/trials.ts";
import type { Site } from "./source/sites.ts";
import type { Split } from "./split.ts";

export const STAGES = ["instructions", "examples", "models"] as const;
export type Stage = (typeof STAGES)[number];

/** The most that a search can take, whatever the limits. */
export interface SearchSize {
  nodes: string[];
  stages: Stage[];
  rows: RowCounts;
  /** Runs of the graph, with repeats and the final measurement. */
  runs: number;
  /** Calls to the model that rewrites. */
  rewrites: number;
}

export type RowCounts = Record<keyof Split, number>;

export const countsOf = ({ learn, compare, aside }: Split): RowCounts => ({
  learn: learn.length,
  compare: compare.length,
  aside: aside.length,
});

export function sizeOf(
  { repeat, models }: Evaluation,
  sites: readonly Site[],
  wanted: readonly Stage[],
  split: Split,
): SearchSize {
  const rows = countsOf(split);
  const { learn, compare, aside } = rows;
  const count = (stage: Stage, amount: number): number => (wanted.includes(stage) ? amount : 0);
  const texts = count("instructions", instructionsOf(sites).length);
  const shown = count("examples", sites.filter(takesExamples).length);
  const swaps = count("models", sites.flatMap((site) => otherModels(site, models)).length);
  const rewrites = roundsFor(texts);
  const runs: Record<Stage, number> = {
    instructions: rewrites * (Math.max(learn, MINIBATCH) + compare) + texts * compare,
    examples: shown && 2 * learn + (PER_KIND.length + 2 + shown + texts) * compare,
    models: swaps && learn + swaps * (learn + compare),
  };
  return {
    nodes: sites.map(({ names }) => names[0]),
    stages: STAGES.filter((stage) => runs[stage] > 0),
    rows,
    runs: repeat * (learn + compare + runs.instructions + runs.examples + runs.models + 2 * aside),
    rewrites,
  };
}

const FEWEST = { aside: 10, others: 5 };
/** In runs of a row: the fewest rows, compared twice, with the final measurement's margin. */
const FEWEST_RUNS = 45;

/** Under tight limits, fewer rows are used, so that several candidates and the final measurement still fit. */
export function withinLimits(split: Split, trials: Trials, allowance: Allowance): Split {
  const perRow = trials.perRow(trials.baseline);
  const headroom = { calls: 0, cost: trials.baseline.worstCall };
  const runs = allowance.timesLeft(perRow, headroom) + trials.baseline.results.size;
  if (runs < FEWEST_RUNS) {
    const cost = perRow.cost > 0 ? ` and $${(perRow.cost * FEWEST_RUNS + headroom.cost).toPrecision(2)}` : "";
    throw new GraphError(
      "limits-too-low",
      `The limits leave no room for a search and its final measurement. The smallest takes about ${Math.ceil(perRow.calls * FEWEST_RUNS)} model calls${cost}, and a useful one ten times that. Raise "limits".`,
    );
  }
  const others = Math.max(FEWEST.others, Math.floor(runs / 9));
  return {
    learn: split.learn.slice(0, others),
    compare: split.compare.slice(0, others),
    aside: split.aside.slice(0, Math.max(FEWEST.aside, Math.floor(runs / 6))),
  };
}
