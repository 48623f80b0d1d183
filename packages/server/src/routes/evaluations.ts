import type * as Evals from "@graph/evals/internal";
import type { RunResult, StoredRun } from "@graph/runtime";
import { realPath, summaryOf } from "@graph/runtime/internal";
import { GraphError } from "@graph/spec/errors";
import { type Json, mapValues, toText } from "@graph/spec/json";
import type { RunStart } from "../chat/turn.ts";
import { type Route, route } from "../http/route.ts";
import { about, count, oneOf, text } from "../http/schema.ts";
import type { Parts } from "../parts.ts";
import { shownVars } from "../runs/shown-vars.ts";
import { EVALUATED_ROWS, EVALUATED_RUN, EVALUATION, EVALUATIONS } from "./evaluation-shapes.ts";
import type { EvaluationList } from "./types.ts";

const LONGEST_TEXT = 600;

/** Few servers are ever asked for an evaluation. */
const evals = (): Promise<typeof Evals> => import("@graph/evals/internal");

function excerpt(value: Json): string {
  const whole = toText(value);
  return whole.length > LONGEST_TEXT ? `${whole.slice(0, LONGEST_TEXT).replace(/\p{Cs}$/u, "")}…` : whole;
}

function positionOf(kind: string, name: string, names: readonly string[]): number {
  if (names.includes(name)) return names.indexOf(name);
  throw new GraphError(
    "invalid-request",
    `The evaluation has no ${kind} "${name}". It has ${names.join(", ")}.`,
  );
}

/** They only read. A row's run is in no store, so no other route can answer, resume or fork it. */
export function evaluationRoutes({ graphFiles: { folder }, extensions }: Parts): Route[] {
  const opened = async (): Promise<typeof Evals & { root: string }> => {
    const module = await evals();
    return { ...module, root: folder.absolute(module.DEFAULT_FOLDER) };
  };
  const listed = (evaluation: Evals.StoredEvaluation): EvaluationList["evaluations"][number] => {
    const { id, name, file, status, isIncomplete = false, startedAt, rows, repeat, scores } = evaluation;
    const variants = evaluation.variants.map((variant) => variant.name);
    return {
      id,
      name,
      path: folder.relative(realPath(file)),
      status,
      isIncomplete,
      startedAt,
      rows,
      repeat,
      scores,
      variants,
    };
  };
  return [
    route({
      method: "get",
      path: "/api/evaluations",
      summary: "List the folder's stored evaluations, newest first",
      tenants: "refused",
      gives: { json: EVALUATIONS },
      async handle() {
        const { listEvaluations, root } = await opened();
        return { evaluations: listEvaluations(root).map(listed) };
      },
    }),
    route({
      method: "get",
      path: "/api/evaluations/{id}",
      summary: "An evaluation, with each variant's scores",
      tenants: "refused",
      gives: { json: EVALUATION },
      async handle({ param: id }) {
        const { findEvaluation, readResults, Scoreboard, root } = await opened();
        const evaluation = findEvaluation(root, id);
        const variants = new Scoreboard(evaluation, await readResults(root, id)).variants();
        return { ...listed(evaluation), require: evaluation.require, variants };
      },
    }),
    route({
      method: "get",
      path: "/api/evaluations/{id}/rows",
      summary: "A variant's rows beside the baseline's, the worse first",
      tenants: "refused",
      query: {
        variant: about(text, "Default: the second, if there is one."),
        score: about(text, "The one to compare by. Default: all."),
        show: about(oneOf("all", "worse", "better", "failed"), "Default: all."),
        offset: about(count, "Leave out this many rows from the start."),
        limit: { ...count, minimum: 1, maximum: 100, default: 25 },
      },
      gives: { json: EVALUATED_ROWS },
      async handle({ param: id, query: { variant: name, score, show = "all", offset = 0, limit } }) {
        const { compareRows, findEvaluation, readResults, Scoreboard, root } = await opened();
        const evaluation = findEvaluation(root, id);
        const names = evaluation.variants.map((each) => each.name);
        const variant =
          name === undefined ? Math.min(1, names.length - 1) : positionOf("variant", name, names);
        if (score !== undefined) positionOf("score", score, evaluation.scores);
        const ranked = new Scoreboard(evaluation, await readResults(root, id)).rank({ variant, score, show });
        const rows = [];
        for (const { row, change, results } of ranked.rows.slice(offset, offset + limit)) {
          const [compared] = (await compareRows(root, id, results)) as [Evals.ComparedRow];
          rows.push({
            row,
            change,
            values: mapValues(compared.values, excerpt),
            results: compared.results.map(({ variant, repeat, runId, scores, output, error }) => ({
              variant,
              repeat,
              run: runId,
              scores: mapValues(scores, ({ value, reason }) => ({
                value,
                reason: reason && excerpt(reason),
              })),
              output: output === undefined ? undefined : excerpt(output),
              error: error && { code: error.code, message: excerpt(error.message) },
            })),
          });
        }
        return { rows, counts: ranked.counts };
      },
    }),
    route({
      method: "get",
      path: "/api/evaluations/{id}/runs/{name}",
      summary: "A row's run, with its plan and its events",
      tenants: "refused",
      gives: { json: EVALUATED_RUN },
      async handle({ param, name }) {
        const { openRowRun, root } = await opened();
        const { id, runtime, store } = await openRowRun(root, param, name, extensions);
        const [result, plan, events] = await Promise.all([
          runtime.get(id),
          runtime.plan(id),
          runtime.events(id),
        ]);
        const {
          file: _file,
          executor: _executor,
          ...summary
        } = summaryOf((await store.get(id)) as StoredRun);
        const { input, vars } = events[0] as RunStart;
        // Its script is for people and tools. Its model calls were real.
        const run = {
          ...summary,
          input,
          shownVars: shownVars(vars),
          ...(result as RunResult),
          mode: "real" as const,
        };
        return { run, plan, events };
      },
    }),
  ];
}
