import { dirname } from "node:path";
import { nodePlatform } from "@graph/runtime/internal";
import { ImportedCode, Modules } from "@graph/runtime/internal/evaluations";
import { describeValue, GraphError, messageOf } from "@graph/spec/errors";
import { type Json, toText } from "@graph/spec/json";
import { compileExpression, compileText, loadPatternsFor, type Scope } from "@graph/spec/plan";
import { inTime, unlessAborted } from "../running/abort.ts";
import { withoutSecrets } from "../running/secrets.ts";
import type { Evaluation, Row, RowResult, Score, Variant } from "../types.ts";
import { judgeFor, type Verdict } from "./judge.ts";
import { scopeOf } from "./scope.ts";

const LONGEST_REASON = 2000;

/** What a score reads. */
type Scored = { row: Row; input: Json; output: Json; timeoutMs: number; signal: AbortSignal };
type Mark = RowResult["scores"][string];
export type Judge = Awaited<ReturnType<typeof judgeFor>>;
/** Runs a judge's graph, and throws if that fails. */
type Ask = (judge: Judge, input: Json) => Promise<Json>;

export interface Scorer {
  name: string;
  judge?: Judge;
  /** A score that cannot be worked out is 0, with the reason. */
  mark(scored: Scored, ask: Ask): Promise<Mark>;
}

function checked(given: unknown, expected: string): number {
  if (typeof given === "boolean") return Number(given);
  if (typeof given === "number" && given >= 0 && given <= 1) return given;
  const found = typeof given === "number" ? String(given) : describeValue(given);
  throw new GraphError("invalid-score", `It gave ${found}, and must give ${expected}.`);
}

async function compile(score: Score, { file, variants }: Evaluation): Promise<Omit<Scorer, "name">> {
  const scopeFor = ({ row, input, output }: Scored): Scope =>
    scopeOf({ row: score.rowFor(row, { input, output }), input, output });
  if (score.kind === "if") {
    const evaluate = compileExpression(score.expression);
    // As in a graph's conditions, null is false.
    return {
      mark: async (scored) => ({
        value: checked(evaluate(scopeFor(scored)) ?? false, "a boolean, or a number from 0 to 1"),
      }),
    };
  }
  if (score.kind === "judge") {
    const [render, judge] = [compileText(score.prompt), await judgeFor(score, variants)];
    return {
      judge,
      async mark(scored, ask) {
        const { choice, reason } = (await ask(judge, {
          question: render(scopeFor(scored)),
        })) as unknown as Verdict;
        return { value: Number(choice === "yes"), reason };
      },
    };
  }
  const run = await new Modules(new ImportedCode((variants[0] as Variant).graph.plan)).get(
    { module: score.module, name: score.exportName },
    nodePlatform,
    dirname(file),
  );
  return {
    async mark({ row, input, output, timeoutMs, signal }) {
      // A copy, so that what it changes reaches no other score or variant.
      const copy = structuredClone({ row: row.values, input, output });
      const call = async (): Promise<unknown> => (run as (scored: object) => unknown)(copy);
      const given = await inTime(timeoutMs, "It", unlessAborted(signal, call));
      const { score: value, reason } = (Object.hasOwn(Object(given), "score") ? given : { score: given }) as {
        score: unknown;
        reason?: Json;
      };
      const expected = "a boolean, a number from 0 to 1, or { score, reason }";
      return { value: checked(value, expected), ...(reason != null && { reason: toText(reason) }) };
    },
  };
}

/** Throws if a score's module or model is missing. */
export async function scorersOf(evaluation: Evaluation): Promise<Scorer[]> {
  await loadPatternsFor(evaluation.scores);
  const scorers: Scorer[] = [];
  for (const score of evaluation.scores) {
    const { judge, mark } = await compile(score, evaluation);
    const safely: Scorer["mark"] = async (scored, ask) => {
      const { reason, ...rest } = await mark(scored, ask).catch(
        (error): Mark => ({
          value: 0,
          reason: messageOf(error),
          isError: true,
          ...(judge && GraphError.is(error) && { code: error.code }),
        }),
      );
      return reason === undefined
        ? rest
        : { ...rest, reason: withoutSecrets(reason).slice(0, LONGEST_REASON) };
    };
    scorers.push({ name: score.name, judge, mark: safely });
  }
  return scorers;
}
