import { bounds, type Plan } from "@graph/spec";
import { roundAmount } from "@graph/spec/plan";
import type { Amounts, Figures, Sample, Spread } from "./types.ts";

/** With fewer runs, the 95th percentile is simply the highest. */
export const ENOUGH_RUNS = 20;
const MARGIN = 1.25;
const MARGIN_FOR_FEW = 2;
const NOTHING: Amounts = { cost: 0, modelCalls: 0, timeMs: 0 };

/** The percentile is by nearest rank, so it is an amount that a run really took. */
function spreadOf(amounts: readonly number[]): Spread {
  const sorted = amounts.toSorted((a, b) => a - b);
  const at = (rank: number): number => sorted[Math.ceil(rank) - 1] as number;
  const { length } = sorted;
  return { median: roundAmount((at(length / 2) + at((length + 1) / 2)) / 2), p95: at((length * 95) / 100) };
}

export function figuresOf(runs: readonly Amounts[]): Figures {
  const costs = runs.flatMap(({ cost }) => cost ?? []);
  return {
    cost: costs.length < runs.length ? { median: null, p95: null } : spreadOf(costs),
    modelCalls: spreadOf(runs.map(({ modelCalls }) => modelCalls)),
    timeMs: spreadOf(runs.map(({ timeMs }) => timeMs)),
  };
}

/** The costliest first, and then the slowest. */
export function figuresByNode(samples: readonly Sample[]): Record<string, Figures> {
  const nodes = new Set(samples.flatMap(({ byNode }) => [...byNode.keys()]));
  const all = Array.from(nodes, (node): [string, Figures] => [
    node,
    figuresOf(samples.map(({ byNode }) => byNode.get(node) ?? NOTHING)),
  ]);
  all.sort(([, a], [, b]) => (b.cost.p95 ?? 0) - (a.cost.p95 ?? 0) || b.timeMs.p95 - a.timeMs.p95);
  return Object.fromEntries(all);
}

/** To two digits. */
function roundedUp(usd: number): number {
  const scale = 10 ** (1 - Math.floor(Math.log10(usd)));
  return Number((Math.ceil(usd * scale) / scale).toPrecision(2));
}

/** `model` takes the place of the plan's, whose bounds then say nothing. */
export function suggestedMaxCost(samples: readonly Sample[], plan: Plan, model?: string): number | null {
  if (samples.some(({ cost }) => cost === null) || samples.every(({ cost }) => cost === 0)) return null;
  const uncapped = { ...plan, limits: { ...plan.limits, maxCost: undefined } };
  const worst = model === undefined ? bounds(uncapped) : undefined;
  // A cap is an error in a graph that may call a model without a price.
  if (worst?.unknown.some(({ key }) => key === "price")) return null;
  const { p95 } = spreadOf(samples.map(({ needs }) => needs));
  const roomy = p95 * (samples.length < ENOUGH_RUNS ? MARGIN_FOR_FEW : MARGIN);
  return roundedUp(Math.max(p95, Math.min(roomy, worst?.cost ?? Infinity)));
}
