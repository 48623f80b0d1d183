import { GraphError } from "@graph/runtime";
import { EXIT, type ExitCode } from "../../exit-code.ts";
import type { StoreFlags } from "../../flags.ts";
import { budgetTable } from "../../print/budgets.ts";
import { print, printable, printJson } from "../../print/streams.ts";
import { withRuntime } from "../../running/runtime.ts";

interface SetFlags extends StoreFlags {
  maxCost?: number | "none";
  per?: "day" | "month";
  maxRuns?: number | "none";
}

const limitOf = (flag: number | "none" | undefined): number | null | undefined =>
  flag === "none" ? null : flag;

export default async function set(
  namespace: string,
  { maxCost, per, maxRuns, ...flags }: SetFlags,
): Promise<ExitCode> {
  if ((maxCost ?? per ?? maxRuns) === undefined)
    throw new GraphError("invalid-call", "Give --max-cost, --per or --max-runs.");
  const limits = { maxCost: limitOf(maxCost), per, maxRuns: limitOf(maxRuns) };
  const budget = await withRuntime(flags, ({ budgets }) => budgets.set(namespace, limits));
  if (flags.json) printJson(budget);
  else print(printable(budgetTable([budget])));
  return EXIT.done;
}
