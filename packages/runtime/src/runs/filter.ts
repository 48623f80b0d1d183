import { didYouMean, GraphError } from "@graph/spec/errors";
import { isObject } from "@graph/spec/json";
import type { RunStatus } from "../events.ts";

const STATUSES: readonly RunStatus[] = ["running", "paused", "ok", "failed", "cancelled"];

type Rule = [fits: (value: unknown) => boolean, expected: string];

const TEXT: Rule = [(value) => typeof value === "string", "text"];
const RULES = {
  status: [(value) => STATUSES.includes(value as RunStatus), `one of ${STATUSES.join(", ")}`],
  graph: TEXT,
  namespace: TEXT,
  thread: TEXT,
  limit: [(value) => typeof value === "number" && value >= 0, "a number, from 0"],
  before: [(value) => typeof value === "number" && !Number.isNaN(value), "milliseconds since the epoch"],
} satisfies Record<string, Rule>;

/** A store may pass over a condition that it does not know, and a prune would then remove every run. */
export function checkFilter(filter: unknown, own: "limit" | "before"): void {
  const known = ["status", "graph", "namespace", "thread", own];
  const listed = `Runs are chosen by an object with ${known.join(", ")}.`;
  if (!isObject(filter)) throw new GraphError("invalid-call", listed);
  for (const [key, value] of Object.entries(filter)) {
    if (!known.includes(key))
      throw new GraphError("invalid-call", `"${key}" is no condition. ${listed}${didYouMean(key, known)}`);
    const [fits, expected] = RULES[key as keyof typeof RULES];
    if (value !== undefined && !fits(value))
      throw new GraphError("invalid-call", `"${key}" must be ${expected}.`);
  }
}
