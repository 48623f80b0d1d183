import { type Command, InvalidArgumentError } from "commander";
import * as flags from "../flags.ts";
import { type Define, option } from "./define.ts";

function cost(text: string): number | "none" {
  if (text === "none") return text;
  if (/^(\d{1,12}(\.\d+)?|\.\d+)$/.test(text)) return Number(text);
  throw new InvalidArgumentError('Give US dollars as a plain number, such as 50 or 0.25, or "none".');
}

function runs(text: string): number | "none" {
  if (text === "none") return text;
  if (/^[1-9]\d{0,8}$/.test(text)) return Number(text);
  throw new InvalidArgumentError('Give a whole number, from 1, or "none".');
}

export function defineBudgets(budgets: Command, define: Define): void {
  define(
    budgets,
    "set <namespace>",
    "set a namespace's limits, and keep those that are not given",
    [
      option("--max-cost <usd>", "the most that its runs may spend in a period, or none").argParser(cost),
      option("--per <period>", "the period, in UTC (at first: month)").choices(["day", "month"]),
      option("--max-runs <count>", "the most runs that may be running at once, or none").argParser(runs),
      ...flags.storeOptions(),
    ],
    () => import("../commands/budgets/set.ts"),
  );
  define(
    budgets,
    "list",
    "list budgets, with what is spent, reserved and left",
    flags.storeOptions(),
    () => import("../commands/budgets/list.ts"),
  );
  define(
    budgets,
    "remove <namespace>",
    "remove a namespace's limits",
    flags.storeOptions(),
    () => import("../commands/budgets/remove.ts"),
  );
}
