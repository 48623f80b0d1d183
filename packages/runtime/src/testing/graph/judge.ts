import { getOwn, isList, isObject, type Json, type JsonObject } from "@graph/spec/json";
import type { RunResult } from "../../result.ts";
import type { TestCase } from "./case.ts";
import { diffOf } from "./diff.ts";
import { matches, withMatchesFilledIn } from "./matchers.ts";
import type { Observed } from "./observed.ts";

export interface TestFailure {
  /** The keys below `expect` that lead to what was not met, such as `["state", "notes"]`. */
  subject: string[];
  message: string;
  /** `-` marks what was expected, and `+` what came. */
  diff?: string;
  file: string;
  line: number;
  column: number;
}

export function formatFailure({ file, line, column, message, diff }: TestFailure): string {
  return `${file}:${line}:${column}: ${message}${diff ? `\n${diff.replace(/^(?=.)/gm, "  ")}` : ""}`;
}

export function failureOf(test: TestCase, subject: string[], message: string): TestFailure {
  const { file, line, column } = test.place.at("expect", ...subject).locate({ key: true });
  return { subject, message, file, line, column };
}

export function judge(
  test: TestCase,
  result: RunResult,
  observed: Observed,
  memory: JsonObject,
): TestFailure[] {
  const { expect } = test;
  const implied = expect.error !== undefined ? "failed" : expect.waiting !== undefined ? "paused" : "ok";
  const { status = implied } = expect;
  // Any other difference most likely follows from a wrong status, so only that is reported.
  if (result.status !== status)
    return [
      failureOf(
        test,
        ["status"],
        `The status is ${result.status}, not ${status}. ${explain(result, observed)}`,
      ),
    ];

  const failures: TestFailure[] = [];
  const compare = (subject: string[], expected: unknown, actual: unknown = null): void => {
    if (expected === undefined || matches(expected as Json, actual as Json)) return;
    const diff = diffOf(withMatchesFilledIn(expected as Json, actual as Json) ?? null, actual as Json);
    const isPart =
      typeof expected === "string" &&
      typeof actual === "string" &&
      expected !== "" &&
      actual.includes(expected);
    const hint = isPart ? " To expect only a part of the text, write { $contains: … }." : "";
    const message = `${subject.join(".")} differs (- expected, + actual).${hint}`;
    failures.push({ ...failureOf(test, subject, message), diff });
  };
  const entries = (key: keyof typeof expect): [string, Json][] => Object.entries(expect[key] ?? {});

  compare(["output"], expect.output, result.output);
  const error = result.status === "paused" ? undefined : result.error;
  const { code, message = "" } = error ?? {};
  if (typeof expect.error !== "string") {
    for (const key of ["code", "message", "node"] as const)
      compare(["error", key], expect.error?.[key], error?.[key]);
  } else if (expect.error !== code && !message.includes(expect.error))
    compare(["error"], expect.error, { code, message });
  compare(
    ["waiting"],
    expect.waiting,
    [...result.waiting, ...(result.receiving ?? [])].map(({ node }) => node),
  );
  compare(["path"], expect.path, observed.path);
  compare(["model_calls"], expect.model_calls, result.usage.modelCalls);
  for (const [node, count] of entries("visits"))
    compare(["visits", node], count, observed.results.get(node)?.length ?? 0);
  for (const [node, value] of entries("results")) {
    const actual = observed.results.get(node)?.at(-1);
    const isChoice = typeof value === "string" && isObject(actual) && actual.choice !== undefined;
    compare(["results", node], value, isChoice ? actual.choice : actual);
  }
  for (const [name, value] of entries("state")) compare(["state", name], value, getOwn(result.state, name));
  for (const [name, value] of entries("memory")) compare(["memory", name], value, getOwn(memory, name));
  for (const [tool, calls] of entries("calls")) {
    const made = observed.calls.get(tool) ?? [];
    compare(["calls", tool], calls, typeof calls === "number" ? made.length : made);
  }
  for (const [node, request] of entries("requests"))
    compare(["requests", node], request, observed.request(node));
  for (const key of ["prompts", "systems"] as const) {
    for (const [node, text] of entries(key)) {
      const all = observed[key].get(node) ?? [];
      if (isList(text)) compare([key, node], text.map(trimmed), all.map(trimmed));
      else if (all.length > 0) compare([key, node], trimmed(text), trimmed(all.at(-1) as string));
      else
        failures.push(failureOf(test, [key, node], `"${node}" was never prompted. ${pathTaken(observed)}`));
    }
  }
  return failures;
}

/** Whether a prompt ends in a newline depends only on how its YAML was written. */
const trimmed = (text: Json): Json => (typeof text === "string" ? text.trimEnd() : text);

const LONGEST_PATH = 20;

function pathTaken({ path }: Observed): string {
  const shown = path.length > LONGEST_PATH ? ["…", ...path.slice(-LONGEST_PATH)] : path;
  return path.length === 0 ? "No node started." : `The path was ${shown.join(" → ")}.`;
}

function explain({ status, error, waiting, receiving = [] }: RunResult, observed: Observed): string {
  const reasons = waiting.map(({ node, kind, choices, tool }) => {
    if (kind === "pause") return `"${node}" pauses. To go on, add pauses: { ${node}: continue }.`;
    const what = kind === "approval" ? `leave to call ${tool}` : "a person";
    return `"${node}" waits for ${what}. Answer it under "answers"${choices.length > 0 ? `: ${choices.join(" or ")}` : ""}.`;
  });
  for (const { node, signal } of receiving)
    reasons.push(`"${node}" waits for the signal "${signal}". Give its data under "mock".`);
  if (error && status !== "paused")
    reasons.unshift(`${error.code}${error.node ? ` at "${error.node}"` : ""}: ${error.message}`);
  return [pathTaken(observed), ...reasons].join("\n").replace(/\n(?=.)/g, "\n  ");
}
