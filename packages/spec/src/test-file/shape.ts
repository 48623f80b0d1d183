import * as v from "valibot";
import { data, duration, key, oneOrMore, word } from "../v1/keys.ts";

// The keys of a test file. What they say about a graph is checked by the runner, which has the plan.

const text = v.string();

export const givenShape = v.object({
  input: key(v.unknown(), "The run's input. A single value fills the graph's one required field."),
  vars: key(data, "Overrides for the graph's `vars`."),
  mock: key(oneOrMore(v.union([text, data])), "A mock script, its file, or a list of these. The later wins."),
  tools: key(data, "Tool, or node/tool, to its results, one per call."),
  answers: key(data, "Node to what a person answers, to its question or to its tools' approvals."),
  pauses: key(data, "Node to `continue`, or to { $set: { field: value } }."),
  resumes: key(
    v.array(v.unknown()),
    "For each failure of the run, `continue` or { $set: { field: value } }.",
  ),
  live: key(
    v.union([v.boolean(), text, v.array(word)]),
    "The command nodes and tools that really run, or true for all.",
  ),
  memory: key(data, "What earlier runs have remembered."),
  thread: key(data, "The values that `scope: thread` fields start with."),
  model: key(text, "This model, or alias, in place of every node's. It is never called."),
  id: key(word, "The run's id. Default `test`."),
  cancel_after: key(duration, "Cancel the run at this time."),
  timeout: key(duration, "The most real time that the case may take. Default 30s."),
});

export const expectShape = v.object({
  status: key(
    v.picklist(["ok", "failed", "paused", "cancelled"]),
    "Default: failed with `error`, paused with `waiting`, and else ok.",
  ),
  output: key(v.unknown(), "The run's output."),
  error: key(
    v.union([text, v.partial(v.object({ code: v.unknown(), message: v.unknown(), node: v.unknown() }))]),
    "The error's code or a part of its message, or any of its code, message and node.",
  ),
  waiting: key(v.unknown(), "The nodes that wait for a person."),
  path: key(v.unknown(), "The top-level nodes, in the order that their visits started."),
  model_calls: key(v.unknown(), "The number of model calls, repairs and retries included."),
  visits: key(data, "Node to its number of finished visits."),
  results: key(data, "Node to its latest result."),
  state: key(data, "State field to its value."),
  memory: key(data, "Memory key to its value after the run."),
  prompts: key(data, "Node to its latest prompt, or to a list of all of them."),
  systems: key(data, "Node to its latest system prompt, or to a list of all of them."),
  requests: key(
    data,
    "Node to all else that it asks of a model: its model, settings, tools, output and more.",
  ),
  calls: key(data, "Tool to the list of the arguments that it was called with, or to their number."),
});

// What these leave open is read by `layout.ts`, which first puts the usual keys in place of their other spellings.

export const caseShape = v.object({
  name: key(word, "What the case shows."),
  description: key(text, "More about it. It stands in for a missing name."),
  skip: key(v.union([v.boolean(), text]), "True, or the reason: the case is listed, and is not run."),
  ...givenShape.entries,
  expect: key(data, "What must come of the run. Default: that it succeeds."),
});

export const fileShape = v.object({
  $schema: v.optional(text),
  test: key(v.picklist([1, "1"]), "The version of the file format."),
  graph: key(v.union([text, v.number()]), "The graph's file. Default: x.graph.yaml for x.test.yaml."),
  defaults: key(data, "What every case starts from."),
  cases: key(v.unknown(), "A list of cases, or each under its name."),
  ...caseShape.entries,
});

export type CaseKeys = v.InferOutput<typeof caseShape>;
export type GivenKeys = v.InferOutput<typeof givenShape>;
export type ExpectKeys = v.InferOutput<typeof expectShape>;
