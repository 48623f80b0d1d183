import { about, count, flag, mapOf, number, open, orNull, text } from "../http/schema.ts";

const SPREAD = open({ median: number, p95: number }, "median", "p95");
const FIGURES = {
  cost: about(
    open({ median: orNull(number), p95: orNull(number) }, "median", "p95"),
    "USD. Null if a model without a price answered.",
  ),
  modelCalls: SPREAD,
  timeMs: about(SPREAD, "Without waits for people and signals."),
};
const MEASURES = ["cost", "modelCalls", "timeMs"] as const;
const LEFT_OUT = open(
  { failed: count, cancelled: count, otherModel: count, earlierVersion: count },
  ...(["failed", "cancelled", "otherModel", "earlierVersion"] as const),
);
const TYPICAL = open(
  {
    runs: count,
    evaluated: about(count, "How many of `runs` are rows of evaluations."),
    few: about(flag, "There are fewer than 20 runs, so each `p95` is only the highest."),
    current: about(flag, "False if the runs are of earlier versions of the file."),
    model: about(text, "What the runs were given in place of the graph's own models."),
    ...FIGURES,
    byNode: about(mapOf(open(FIGURES, ...MEASURES)), "By top-level node, with all its visits in a run."),
    suggestedMaxCost: orNull(number),
    leftOut: LEFT_OUT,
  },
  ...(["runs", "evaluated", "few", "current", ...MEASURES, "byNode", "suggestedMaxCost", "leftOut"] as const),
);
export const FORECAST = open(
  { typical: about(TYPICAL, "Absent if no run counts, or the graph is not valid."), leftOut: LEFT_OUT },
  "leftOut",
);
