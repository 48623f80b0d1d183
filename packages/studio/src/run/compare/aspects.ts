import type { JournalEvent, Json } from "@graph/runtime";
import type { Run } from "@graph/server/internal";
import type { RunRecord, Visit } from "../record.ts";
import { type Pair, pairVisits } from "./pairs.ts";

/** One thing that is compared, such as the prompt. A side that lacks it is undefined. */
export interface Aspect {
  name: string;
  texts: [string | undefined, string | undefined];
  differs: boolean;
}

type Values = Record<string, unknown>;

/** With an object's keys in order, since their order is no difference. */
function jsonOf(value: unknown): string {
  const sorted = (_key: string, each: Json): Json =>
    each && typeof each === "object" && !Array.isArray(each)
      ? Object.fromEntries(Object.entries(each).sort(([a], [b]) => (a < b ? -1 : 1)))
      : each;
  return JSON.stringify(value, sorted, 2);
}

function aspectsOf(first: Values, second: Values): Aspect[] {
  return Object.keys({ ...first, ...second }).flatMap((name): Aspect[] => {
    const values = [first[name], second[name]];
    if (values.every((value) => value === undefined)) return [];
    // Beside a number, a text keeps its quotes, or "1" would look like 1.
    const areTexts = values.every((value) => value === undefined || typeof value === "string");
    const [a, b] = values.map((value) =>
      areTexts || value === undefined ? (value as string) : jsonOf(value),
    );
    return [{ name, texts: [a, b], differs: a !== b }];
  });
}

/** A call that was made again counts once, as it was the last time. */
function lastOfEach<Name extends JournalEvent["event"]>(
  { events }: Visit,
  name: Name,
): (JournalEvent & { event: Name })[] {
  const found = events.filter((event): event is JournalEvent & { event: Name } => event.event === name);
  return [...new Map(found.map((event) => ["call" in event ? event.call : "", event])).values()];
}

const some = <T>(items: T[]): T[] | undefined => (items.length > 0 ? items : undefined);
const joined = (texts: (string | undefined)[]): string | undefined =>
  some([...new Set(texts)].filter((text) => text !== undefined))?.join("\n\n");

function valuesOf(visit: Visit | undefined): Values {
  if (!visit) return {};
  const prompts = lastOfEach(visit, "prompt");
  const results = new Map(lastOfEach(visit, "tool_result").map((result) => [result.call, result]));
  const calls = lastOfEach(visit, "tool_call").map(({ call, tool, args }) => {
    const { value, error } = results.get(call) ?? {};
    return { tool, args, result: value, error: error?.message };
  });
  return {
    Input: lastOfEach(visit, "expand")[0]?.value,
    Model: joined(lastOfEach(visit, "model_reply").map(({ model }) => model)),
    System: joined(prompts.map(({ system }) => system)),
    Prompt: joined(prompts.map(({ text }) => text)),
    Attachments: some(prompts.flatMap(({ attachments = [] }) => attachments)),
    Question: joined(
      lastOfEach(visit, "wait").map(({ kind, prompt }) => (kind === "human" ? prompt : undefined)),
    ),
    "Tool calls": some(calls),
    Result: visit.result,
    Choice: joined([...visit.choices]),
    Failure: visit.error?.message,
  };
}

export function compareRuns(first: Run, second: Run): Aspect[] {
  const valuesIn = (run: Run): Values => ({
    Input: Object.keys(run.input).length > 0 ? run.input : undefined,
    Variables: run.shownVars,
    Output: run.ok ? run.output : undefined,
    Failure: run.error?.message,
  });
  // Two credentials look alike once they are hidden.
  const differs = jsonOf(first.vars ?? {}) !== jsonOf(second.vars ?? {});
  return aspectsOf(valuesIn(first), valuesIn(second)).map((aspect) =>
    aspect.name === "Variables" ? { ...aspect, differs } : aspect,
  );
}

export interface Compared extends Omit<Pair, "inner"> {
  depth: number;
  aspects: Aspect[];
  /** What differs, in words. Empty if nothing does. Time and cost do not count. */
  verdict: string;
}

/** Each visit of either run, followed by those inside it. */
export function compareVisits(...records: [RunRecord, RunRecord]): Compared[] {
  const compare = ({ inner, ...pair }: Pair, depth: number): Compared[] => {
    const [first, second] = pair.sides.map((tree) => tree?.visit);
    // A fork keeps an answer without its question.
    const isKept = first?.isKept || second?.isKept;
    const aspects = aspectsOf(valuesOf(first), valuesOf(second)).map((aspect) =>
      isKept && aspect.name === "Question" ? { ...aspect, differs: false } : aspect,
    );
    const within = inner.flatMap((each) => compare(each, depth + 1));
    const verdictOf = (): string => {
      if (!first || !second) return `Only in ${first ? "A" : "B"}`;
      const names = aspects.filter(({ differs }) => differs).map(({ name }) => name);
      const [a, b] = [records[0].statusOf(first), records[1].statusOf(second)].map((status) =>
        status === "kept" ? "done" : status,
      );
      if (a !== b) names.unshift("Status");
      if (names.length > 0) return `Differs: ${names.join(", ").toLowerCase()}`;
      return within.some(({ verdict }) => verdict) ? "Differs inside" : "";
    };
    return [{ ...pair, depth, aspects, verdict: verdictOf() }, ...within];
  };
  return pairVisits(...records).flatMap((pair) => compare(pair, 0));
}
