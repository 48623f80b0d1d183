import { stat } from "node:fs/promises";
import { resolve } from "node:path";
import { beside, checkModel, reportRefusal } from "@graph/runtime/internal/evaluations";
import { didYouMean } from "@graph/spec/errors";
import { type CellUse, checkRowExpressions, type EvalKeys, type Place } from "@graph/spec/internal";
import type { WrittenScore } from "../types.ts";
import type { Subject } from "./graphs.ts";
import type { Extensions } from "./variants.ts";

const KINDS = ["if", "judge", "run"] as const;

/** A score that has been checked against the graphs, and not yet against the data. */
export interface ScoreDraft {
  score: WrittenScore;
  uses: CellUse[];
}

/** The first of `subjects` is the baseline's graph. */
export async function readScores(
  { scores = {}, require = {} }: EvalKeys,
  top: Place,
  subjects: readonly Subject[],
  extensions: Extensions,
): Promise<ScoreDraft[]> {
  const place = top.at("scores");
  const names = place.keysInOrder(scores);
  if (names.length === 0 && !place.damaged)
    place.error("missing-key", "Give a score, such as right: { if: output.category == row.category }.");
  for (const name of Object.keys(require))
    if (!names.includes(name) && !place.damaged)
      top
        .at("require", name)
        .error("unknown-name", `There is no score "${name}".${didYouMean(name, names)}`, { key: true });

  const drafts: ScoreDraft[] = [];
  for (const name of names) {
    const [keys = {}, at] = [scores[name], place.at(name)];
    const [kind, another] = KINDS.filter((each) => keys[each] !== undefined);
    if (another !== undefined || (kind === undefined && !at.damaged))
      at.error(kind ? "conflicting-keys" : "missing-key", 'A score has one of "if", "judge" and "run".', {
        key: true,
      });
    if (kind === undefined) continue;
    const { model } = keys;
    if (model !== undefined && kind !== "judge")
      at.at("model").error("unknown-key", 'Only a "judge" has a model.', { key: true });
    const program = subjects[0]?.names.program;
    if (model !== undefined && program)
      reportRefusal(at.at("model"), () => checkModel({ ...program, nodes: [] }, extensions, model));

    const source = keys[kind] as string;
    if (kind === "run") drafts.push({ score: await functionScore(name, source, at.at(kind)), uses: [] });
    else {
      const score: WrittenScore =
        kind === "if" ? { name, kind, expression: source } : { name, kind, prompt: source, model };
      drafts.push({ score, uses: usesOf(source, kind, at.at(kind), subjects) });
    }
  }
  return drafts;
}

/** It is checked against each graph. Where their types differ, only a run can tell what a cell must be. */
function usesOf(source: string, kind: "if" | "judge", place: Place, subjects: readonly Subject[]): CellUse[] {
  const types = subjects.map(({ output, graph }) => ({ output, input: graph.plan.input }));
  const [uses = [], ...others] = (types.length > 0 ? types : [{ output: {}, input: {} }]).map((names) =>
    checkRowExpressions(source, kind === "if" ? "condition" : "template", place, names),
  );
  return uses.map((use, at) =>
    others.every((other) => other[at]?.type?.type === use.type?.type) ? use : { ...use, type: undefined },
  );
}

async function functionScore(name: string, reference: string, place: Place): Promise<WrittenScore> {
  const [path = "", exportName = "default"] = reference.split("#");
  const module = beside(place.file, path);
  if (!(await stat(module).catch(() => undefined))?.isFile())
    place.error("missing-file", `There is no file "${module}".`);
  return { name, kind: "run", module: resolve(module), exportName };
}
