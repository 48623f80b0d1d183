import { GraphError } from "@graph/spec/errors";
import type { Stage } from "../size.ts";
import type { Allowance } from "./allowance.ts";
import { addComparedRows, chooseExamples, withoutIdleChanges } from "./examples.ts";
import { sitesInUse } from "./exchanges.ts";
import { rewriteInstructions } from "./instructions.ts";
import { chooseModels } from "./models.ts";
import type { Search } from "./search.ts";

interface Staging {
  models: readonly string[];
  rewriter: string | undefined;
  onStage(stage: Stage): void;
}

/** Examples or instructions may mend these. */
const BAD_ANSWERS = ["invalid-output", "answer-cut"];

/** Instructions come first, so that examples are in their words. Models come last, since a cheap one may need both. */
export async function runStages(
  search: Search,
  allowance: Allowance,
  stages: readonly Stage[],
  { models, rewriter, onStage }: Staging,
): Promise<void> {
  const { trials, compare } = search;
  const errors = trials.baseline.runsOf(compare).map(({ error }) => error);
  if (errors[0] && errors.every((error) => error && !BAD_ANSWERS.includes(error.code))) {
    const { code, message } = errors[0];
    throw new GraphError(code, `Every run of the graph fails, so there is nothing to tune yet. ${message}`);
  }
  for (const { name } of search.scores) {
    const marks = trials.baseline.runsOf(compare).flatMap(({ scores }) => scores[name] ?? []);
    const broken = marks.filter(({ isError }) => isError);
    if (broken[0])
      search.note(
        `"${name}" could not be worked out for ${broken.length} of the graph's ${marks.length} runs, and scored 0: ${broken[0].reason}`,
      );
  }
  search.tried("the graph as it is", trials.baseline);
  const work: Record<Stage, (within: Search) => Promise<void>> = {
    async instructions(within) {
      await rewriteInstructions(within, rewriter);
      trials.best = await withoutIdleChanges(within, trials.best);
    },
    examples: chooseExamples,
    models: (within) => chooseModels(within, models),
  };
  const idle = new Set(search.sites);
  for (const [at, stage] of stages.entries()) {
    onStage(stage);
    // A better gate may have opened a branch since the last stage.
    const sites = await sitesInUse(search);
    for (const site of sites) idle.delete(site);
    await allowance.withShare(1 / (stages.length - at), trials.reserve(), () =>
      work[stage]({ ...search, sites }),
    );
  }
  await addComparedRows(search);
  if (idle.size > 0)
    search.note(
      `Not tuned, since no row made them ask a model: ${Array.from(idle, ({ names }) => names[0]).join(", ")}.`,
    );
}
