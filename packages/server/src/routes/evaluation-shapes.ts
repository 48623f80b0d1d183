import type { JournalEvent } from "@graph/runtime";
import type { Plan } from "@graph/spec";
import {
  about,
  count,
  flag,
  keysOf,
  listOf,
  mapOf,
  number,
  objectOf,
  oneOf,
  open,
  orNull,
  text,
} from "../http/schema.ts";
import { RUN } from "./shapes.ts";

const HEADING = {
  id: text,
  name: text,
  path: about(text, "Its `*.eval.yaml`, from the served folder."),
  status: about(
    oneOf("running", "stopped", "ended"),
    "The next evaluation of its file goes on with one that is `stopped`.",
  ),
  isIncomplete: about(flag, "Its limits stopped some rows."),
  startedAt: number,
  rows: count,
  repeat: count,
  scores: listOf(text),
};
const LISTED = { ...HEADING, variants: about(listOf(text), "The first is the baseline.") };
export const EVALUATIONS = open({ evaluations: listOf(open(LISTED, ...keysOf(LISTED))) }, "evaluations");

const ESTIMATE = { mean: number, low: about(number, "With `high`, the 95% interval."), high: number };
const DIFFERENCE = {
  ...ESTIMATE,
  significant: about(flag, "It is more than noise."),
  better: about(count, "Rows."),
  worse: about(count, "Rows."),
};
const SCORE = open(
  {
    ...ESTIMATE,
    difference: about(open(DIFFERENCE, ...keysOf(DIFFERENCE)), "From the baseline, on the same rows."),
  },
  ...keysOf(ESTIMATE),
);
const VARIANT = {
  name: text,
  graph: text,
  rows: about(count, "Those that have run so far."),
  failed: count,
  scores: mapOf(SCORE),
  cost: about(orNull(number), "USD really spent, judges included. Null if a model has no price."),
  modelCalls: about(count, "Those really sent."),
  cachedCalls: count,
  costPerRun: about(orNull(number), "Of the graph's own calls, with no cache."),
  medianLatencyMs: number,
};
const WHOLE = {
  ...HEADING,
  require: mapOf(number),
  variants: about(
    listOf(open({ ...VARIANT, model: text }, ...keysOf(VARIANT))),
    "The first is the baseline.",
  ),
};
export const EVALUATION = open(WHOLE, ...keysOf(WHOLE));

const RESULT = open(
  {
    variant: text,
    repeat: count,
    run: about(text, "Names its run within the evaluation."),
    scores: mapOf(open({ value: number, reason: text }, "value")),
    output: about(text, "Its start, as text."),
    error: open({ code: text, message: text }, "code", "message"),
  },
  ...(["variant", "repeat", "run", "scores"] as const),
);
const ROW = {
  row: about(count, "Its position in the data, from 0."),
  change: about(oneOf("worse", "better", "same"), "From the baseline. It is `worse` if any score fell."),
  values: about(mapOf(text), "The start of each column, as text."),
  results: about(listOf(RESULT), "The baseline's, and then the variant's."),
};
const COUNTS = { all: count, worse: count, better: count, failed: count };
export const EVALUATED_ROWS = open(
  {
    rows: listOf(open(ROW, ...keysOf(ROW))),
    counts: about(open(COUNTS, ...keysOf(COUNTS)), "How many rows each choice of `show` has."),
  },
  "rows",
  "counts",
);

export const EVALUATED_RUN = open(
  { run: RUN, plan: objectOf<Plan>(), events: listOf(objectOf<JournalEvent>()) },
  "run",
  "plan",
  "events",
);
