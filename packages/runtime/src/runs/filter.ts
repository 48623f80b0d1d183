import { didYouMean, GraphError } from "@graph/spec/errors";
import { isObject } from "@graph/spec/json";

type Rule = [fits: (value: unknown) => boolean, expected: string];

const oneOf = (...words: unknown[]): Rule => [(value) => words.includes(value), `one of ${words.join(", ")}`];
const TEXT: Rule = [(value) => typeof value === "string", "text"];
const TIME: Rule = [
  (value) => typeof value === "number" && !Number.isNaN(value),
  "milliseconds since the epoch",
];
const COMMON = {
  status: oneOf("running", "paused", "ok", "failed", "cancelled"),
  graph: TEXT,
  namespace: TEXT,
  thread: TEXT,
};
const RULES: Record<"list" | "prune", Record<string, Rule>> = {
  prune: { ...COMMON, before: TIME },
  list: {
    ...COMMON,
    mode: oneOf("real", "mock", "dry"),
    file: TEXT,
    forkOf: TEXT,
    idPrefix: TEXT,
    since: TIME,
    until: TIME,
    waiting: oneOf(true, false),
    after: [
      (run) => isObject(run) && TEXT[0](run.id) && TIME[0](run.createdAt),
      "the last run of the page before",
    ],
    limit: [(value) => typeof value === "number" && value >= 0, "a number, from 0"],
  },
};

/** A store may pass over a condition that it does not know, and a prune would then remove every run. */
export function checkFilter(filter: unknown, call: "list" | "prune"): void {
  const known = Object.keys(RULES[call]);
  const listed = `Runs are chosen by an object with ${known.join(", ")}.`;
  if (!isObject(filter)) throw new GraphError("invalid-call", listed);
  for (const [key, value] of Object.entries(filter)) {
    if (!known.includes(key))
      throw new GraphError("invalid-call", `"${key}" is no condition. ${listed}${didYouMean(key, known)}`);
    const [fits, expected] = RULES[call][key] as Rule;
    if (value !== undefined && !fits(value))
      throw new GraphError("invalid-call", `"${key}" must be ${expected}.`);
  }
}
