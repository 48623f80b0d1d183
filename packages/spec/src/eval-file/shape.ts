import * as v from "valibot";
import { describeValue } from "../errors/describe.ts";
import { isObject, type Json } from "../json/values.ts";
import { givenShape } from "../test-file/shape.ts";
import { about, amount, codeRef, count, duration, key, named, positive, text, words } from "../v1/keys.ts";
import type { Place } from "../v1/place.ts";
import { readShape } from "../v1/read-shape.ts";

// The keys of an evaluation's file. What they say about a graph and its data is checked by `@graph/evals`.

const upTo = (most: number): v.GenericSchema<number> => v.pipe(positive, v.maxValue(most, `at most ${most}`));
const share = v.pipe(v.number(), v.minValue(0, "from 0 to 1"), v.maxValue(1, "from 0 to 1"));

const { vars, mock, tools, answers, pauses, live, memory, thread } = givenShape.entries;
const given = {
  model: key(text, "This model, or alias, in place of every node's."),
  vars,
  mock,
  tools,
  answers,
  pauses,
  live,
  memory,
  thread,
  timeout: key(duration, "The most real time that one row may take. Default 10m."),
};

const scoreShape = v.object({
  if: key(text, "An expression over `output`, `row` and `input`, without {{ }}. It scores 1 if it holds."),
  judge: key(text, "A question for a model, which may have placeholders."),
  model: key(text, "The judge's model: an alias in the graph's `models`, or provider/model."),
  run: key(codeRef, "./file.ts#name: a function that gives 0 to 1, or { score, reason }."),
});

const variantShape = v.object({
  graph: key(text, "Another graph."),
  ...given,
});

export const evalShape = v.object({
  $schema: v.optional(text),
  eval: key(v.picklist([1, "1"]), "The version of the file format."),
  description: key(text, "What it measures."),
  graph: key(text, "The graph's name or file. Default: x.graph.yaml for x.eval.yaml."),
  data: about(text, "The file of rows: .csv, .tsv, .jsonl, .json or .yaml."),
  input: key(v.unknown(), "The run's input, from `row`. Default: the columns that the graph's input names."),
  scores: about(named(scoreShape), "Name to one of `if`, `judge` and `run`."),
  variants: key(named(v.optional(variantShape)), "Name to what differs. The first is the baseline."),
  require: key(named(share), "Score to the least mean that passes, for every variant."),
  limits: key(
    v.object({
      max_cost: key(amount, "USD."),
      max_model_calls: key(count, "Those that are really sent."),
    }),
    "Hard limits for the whole evaluation, judges included.",
  ),
  repeat: key(upTo(100), "How often each row is run. Default 1."),
  concurrency: key(upTo(256), "How many rows run at once. Default 4."),
  models: key(words, "The models that `graph tune` may choose from."),
  ...given,
});

export type EvalKeys = Partial<v.InferOutput<typeof evalShape>>;

/** The well-formed parts of the file. The rest is reported. */
export function readEvalFile(value: Json, place: Place): EvalKeys | undefined {
  if (isObject(value)) return readShape<EvalKeys>(evalShape, value, place);
  place.error(
    "type-mismatch",
    `An evaluation has the keys "data" and "scores". This is ${value === null ? "empty" : describeValue(value)}.`,
  );
  return undefined;
}
