import { roundAmount } from "@graph/spec/plan";
import type { Spent } from "../types.ts";

export const addCosts = (a: number | null, b: number | null): number | null =>
  a === null || b === null ? null : roundAmount(a + b);

export const nothingSpent = (): Spent => ({ cost: 0, modelCalls: 0, cachedCalls: 0 });

export function addSpent(total: Spent, { cost = 0, modelCalls = 0, cachedCalls = 0 }: Partial<Spent>): void {
  total.cost = addCosts(total.cost, cost);
  total.modelCalls += modelCalls;
  total.cachedCalls += cachedCalls;
}
