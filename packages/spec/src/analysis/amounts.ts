/** What a run uses up. Each measure has its own bound, and no single run need reach them all. */
export interface Amounts {
  modelCalls: number;
  tokens: number;
  cost: number;
  steps: number;
  units: number;
}

export const NOTHING: Amounts = { modelCalls: 0, tokens: 0, cost: 0, steps: 0, units: 0 };

const eachMeasure =
  (combine: (a: number, b: number) => number) =>
  (a: Amounts, b: Amounts): Amounts => ({
    modelCalls: combine(a.modelCalls, b.modelCalls),
    tokens: combine(a.tokens, b.tokens),
    cost: combine(a.cost, b.cost),
    steps: combine(a.steps, b.steps),
    units: combine(a.units, b.units),
  });

type Operation = (a: Amounts, b: Amounts) => Amounts;
export const plus: Operation = eachMeasure((a, b) => a + b);
export const minus: Operation = eachMeasure((a, b) => a - b);
export const larger: Operation = eachMeasure(Math.max);
export const smaller: Operation = eachMeasure(Math.min);
/** Zero times Infinity is zero here: a node that costs nothing does so however often it runs. */
const product = eachMeasure((a, b) => (a && b ? a * b : 0));

export function times(amounts: Amounts, n: number): Amounts {
  return n === 1 ? amounts : product(amounts, { modelCalls: n, tokens: n, cost: n, steps: n, units: n });
}

export function sum<T>(items: Iterable<T>, amount: (item: T) => number): number {
  let total = 0;
  for (const item of items) total += amount(item);
  return total;
}
