import { relative } from "node:path";
import { GraphError } from "@graph/spec/errors";
import { openSession } from "../running/session.ts";
import type { Evaluation, Session, SessionOptions, Variant } from "../types.ts";
import { checkModels } from "./check-models.ts";
import { labelsOf } from "./labels.ts";
import { seeded } from "./random.ts";
import { Allowance } from "./search/allowance.ts";
import { Candidate } from "./search/candidate.ts";
import type { Search } from "./search/search.ts";
import { runStages } from "./search/stages.ts";
import { Trials } from "./search/trials.ts";
import {
  countsOf,
  type RowCounts,
  type SearchSize,
  STAGES,
  type Stage,
  sizeOf,
  withinLimits,
} from "./size.ts";
import { applyChanges, type Change } from "./source/changes.ts";
import { loadTexts, readTexts } from "./source/files.ts";
import { changedFiles, type Patch, unifiedDiff } from "./source/patch.ts";
import { type Site, sitesOf } from "./source/sites.ts";
import { splitRows } from "./split.ts";
import { type Measurement, measurementOf, type Verdict, verdictOf } from "./verdict.ts";

export interface TuneOptions extends Omit<SessionOptions, "purpose" | "cache"> {
  /** Decides how rows are divided and examples are chosen. Default 0. */
  seed?: number;
  /** The model that rewrites instructions. Default: each node's own. */
  rewriter?: string;
  /** Default: all. */
  only?: readonly Stage[];
  onProgress?(progress: Progress): void;
}

export type Progress =
  /** Before anything is spent. */
  | { step: "size"; size: SearchSize }
  | { step: "stage"; stage: Stage | "baseline" | "final" }
  | { step: "run" }
  /** `score` is on the rows that the search compares on, so it is too hopeful. */
  | { step: "tried"; what: string; score: number };

export interface TuneReport extends Verdict, Pick<Session["spent"], "cost" | "modelCalls" | "cachedCalls"> {
  seed: number;
  rows: RowCounts & { duplicates: number };
  /** Null if the search found nothing to measure. */
  measured: Measurement | null;
  /** Empty with the outcome `none`, and so is `diff`. */
  changes: { node: string; key: Change["key"]; value: Change["value"]; maxExamples?: number }[];
  diff: string;
  files: string[];
  notes: string[];
}

/** The rows that tell what a row costs, before the limits are shared out. */
const FIRST_ROWS = 4;

/** Searches for a better form of the evaluation's first variant. It writes no file: `patch` is for `writePatch`. */
export async function tune(
  evaluation: Evaluation,
  options: TuneOptions = {},
): Promise<{ report: TuneReport; patch: Patch }> {
  const { seed = 0, only = STAGES, rewriter, onProgress, ...forSession } = options;
  const variant = evaluation.variants[0] as Variant;
  const { sites, candidate } = await editable(variant);
  const baseline = await candidate([]);
  const labels = labelsOf(evaluation.scores, variant);
  const { split: whole, duplicates } = splitRows(evaluation.rows, variant, labels, seeded(seed, "rows"));
  const notes = new Set<string>();
  const isModelFixed = variant.model !== undefined;
  if (isModelFixed)
    notes.add(
      `The variant "${variant.name}" runs every node on ${variant.model}, so the result holds for that model, and no other was tried.`,
    );
  const size = sizeOf(
    evaluation,
    sites,
    only.filter((stage) => stage !== "models" || !isModelFixed),
    whole,
  );
  if (size.stages.length === 0) throw nothingToTune(sites);
  const models = [
    ...(size.stages.includes("models") ? evaluation.models : []),
    ...(rewriter === undefined ? [] : [rewriter]),
  ];
  await checkModels(models, baseline.variant.graph, sites, evaluation.limits, forSession);
  onProgress?.({ step: "size", size });

  const session = await openSession(
    { ...evaluation, variants: [baseline.variant] },
    { ...forSession, purpose: "tune" },
  );
  try {
    const allowance = new Allowance(session, evaluation.limits);
    const trials = new Trials(session, allowance, baseline, () => onProgress?.({ step: "run" }));
    onProgress?.({ step: "stage", stage: "baseline" });
    await trials.run(baseline, whole.compare.slice(0, FIRST_ROWS));
    const split = withinLimits(whole, trials, allowance);
    const { learn, compare, aside } = split;
    trials.aside = aside.length;
    const search: Search = {
      ...{ session, trials, sites, labels, learn, compare, candidate },
      scores: evaluation.scores,
      shown: new Set(),
      random: (purpose) => seeded(seed, purpose),
      tried: (what, each) => onProgress?.({ step: "tried", what, score: each.mean(compare) }),
      note: (text) => notes.add(text),
    };
    if (await trials.attempt(baseline, compare))
      await runStages(search, allowance, size.stages, {
        models: evaluation.models,
        rewriter,
        onStage: (stage) => onProgress?.({ step: "stage", stage }),
      });
    if (trials.wasLimited || compare.length < whole.compare.length || aside.length < whole.aside.length)
      notes.add('The limits cut the search short. With higher "limits" it may find more.');

    const { best } = trials;
    let measured: Measurement | null = null;
    let verdict: Verdict = {
      outcome: "none",
      reason: "The search found nothing clearly better than the graph as it is.",
    };
    if (best !== baseline) {
      onProgress?.({ step: "stage", stage: "final" });
      await trials.run(best, aside);
      await trials.run(baseline, aside);
      measured = measurementOf(evaluation, baseline, best, aside);
      verdict = verdictOf(evaluation, measured, best);
    }
    const offered = verdict.outcome === "none" ? baseline : best;
    if (offered.changes.some(({ key }) => key !== "model"))
      notes.add(
        "Examples put the text of rows into the file, and new instructions may. Read the diff before you share it.",
      );
    const patch = { before: baseline.texts, after: offered.texts };
    const { cost, modelCalls, cachedCalls } = session.spent;
    const report: TuneReport = {
      ...verdict,
      seed,
      rows: { ...countsOf(split), duplicates },
      measured,
      changes: offered.changes.map(({ site, ...change }) => ({ node: site.names[0], ...change })),
      diff: unifiedDiff(patch),
      files: changedFiles(patch).map((file) => relative(".", file)),
      notes: [...notes],
      ...{ cost, modelCalls, cachedCalls },
    };
    return { report, patch };
  } finally {
    await session.close();
  }
}

/** The variant's nodes that can be tuned, and a way to make candidates by editing its files. */
async function editable(variant: Variant): Promise<Pick<Search, "sites" | "candidate">> {
  const { file, texts } = await readTexts(variant.graph);
  const sites = sitesOf((await loadTexts(variant.graph, file, texts)).plan, file, texts);
  const made = new Map<string, Candidate>();
  return {
    sites,
    async candidate(changes) {
      const after = applyChanges(texts, sites, changes);
      const key = JSON.stringify(
        changedFiles({ before: texts, after }).map((each) => [each, after.get(each)]),
      );
      const candidate =
        made.get(key) ??
        new Candidate(changes, after, {
          ...variant,
          name: made.size === 0 ? variant.name : `candidate ${made.size}`,
          graph: await loadTexts(variant.graph, file, after),
        });
      made.set(key, candidate);
      return candidate;
    },
  };
}

function nothingToTune(sites: readonly Site[]): GraphError {
  return new GraphError(
    "nothing-to-tune",
    sites.length === 0
      ? "The graph has no agent, and no gate that asks a model, so there is nothing to tune."
      : 'That leaves nothing to try. Models come from "models" in the evaluation, and a node with tools, attachments or a history takes no examples.',
  );
}
