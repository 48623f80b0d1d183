import type {
  EvaluationReport,
  LowRow,
  RowNote,
  ScoreReport,
  VariantReport,
  WorseRow,
} from "@graph/evals/internal";
import { dollars, excerpt, number, plural, time } from "../print/format.ts";

// What a report says, whether it goes to a terminal, to Markdown or to JUnit.

const MOST_SHOWN = 10;
const MOST_WITH_ONE_ERROR = 2;

export const oneLine = (text: string): string => text.replace(/\s+/g, " ").trim();

const figure = (value: number): string => value.toFixed(3);
const signed = (value: number): string => (value > 0 ? "+" : "") + figure(value);

export const interval = ({ mean, low, high }: ScoreReport): string =>
  `${figure(mean)} (${figure(low)} to ${figure(high)})`;

export function change({ difference }: ScoreReport): string {
  if (!difference) return "";
  const { mean, low, high, significant, better, worse } = difference;
  if (better + worse === 0) return "no row differs";
  const verdict = significant ? (mean > 0 ? "better" : "worse") : "may be noise";
  return `${signed(mean)} (${signed(low)} to ${signed(high)}), ${verdict}`;
}

export function scope({ variants, repeat, unlabelled }: EvaluationReport): string {
  const parts = [plural(Math.max(...variants.map(({ rows }) => rows)), "row")];
  if (repeat > 1) parts.push(`${repeat} times each`);
  if (unlabelled > 0) parts.push(`${number(unlabelled)} more left out for an empty label`);
  return parts.join(", ");
}

export function scoreTable({ variants }: EvaluationReport): string[][] {
  const [baseline, another] = variants;
  const rows = Object.keys(baseline?.scores ?? {}).flatMap((score) =>
    variants.map(({ name, scores }) => {
      const report = scores[score] as ScoreReport;
      return [score, name, interval(report), change(report)];
    }),
  );
  const heading = ["score", "variant", "mean (95% interval)", `against ${baseline?.name}`];
  return [heading, ...rows].map((row) => row.slice(0, another ? 4 : 3).map(oneLine));
}

export function spendingTable({ variants }: EvaluationReport): string[][] {
  return [
    ["variant", "failed", "cost a run", "median", "p95", "calls sent", "cached", "spent"],
    ...variants.map(({ name, failed, costPerRun, latencyMs, modelCalls, cachedCalls, cost }) => [
      oneLine(name),
      number(failed),
      dollars(costPerRun),
      time(latencyMs.median),
      time(latencyMs.p95),
      number(modelCalls),
      number(cachedCalls),
      dollars(cost),
    ]),
  ];
}

export interface RowList {
  title: string;
  /** The first text of each says which row it is. */
  rows: string[][];
  more: number;
}

function describe(note: RowNote | WorseRow | LowRow): string[] {
  const { line, input, labels, output, error } = note;
  const fallen = Object.entries<{ baseline?: number; value: number; reason?: string }>(
    "scores" in note ? note.scores : {},
  );
  const short = (value: number): number => Number(figure(value));
  const falls = fallen.map(([name, { baseline, value }]) =>
    baseline === undefined ? `${name} ${short(value)}` : `${name} ${short(baseline)} to ${short(value)}`,
  );
  return [
    [`line ${line}`, ...falls].join(", "),
    `input: ${excerpt(input, 100)}`,
    ...(labels && !error ? [`label: ${excerpt(labels, 100)}`] : []),
    error ? `${error.code}: ${error.message}` : `output: ${excerpt(output ?? "", 100)}`,
    ...(error ? [] : fallen.flatMap(([name, { reason }]) => (reason ? `${name}: ${reason}` : []))),
  ].map(oneLine);
}

function withoutRepeatedErrors(notes: readonly RowNote[]): RowNote[] {
  return notes.filter(({ error }, at) => {
    const alike = notes.slice(0, at).filter((each) => error && each.error?.message === error.message);
    return alike.length < MOST_WITH_ONE_ERROR;
  });
}

/** The rows of a variant that failed, those that got worse, and else those that made it miss what is required. */
export function rowLists({ name, failed, stopped, failures, worse, lowest }: VariantReport): RowList[] {
  const lists = [
    { verb: "failed", count: failed - stopped, notes: failures },
    worse?.count
      ? { verb: "got worse", count: worse.count, notes: worse.rows }
      : { verb: "scored too low", count: lowest?.count ?? 0, notes: lowest?.rows ?? [] },
  ];
  return lists
    .filter(({ count }) => count > 0)
    .map(({ verb, count, notes }) => {
      const rows = withoutRepeatedErrors(notes).slice(0, MOST_SHOWN).map(describe);
      return {
        title: `${plural(count, "row")} ${verb} in ${oneLine(name)}`,
        rows,
        more: count - rows.length,
      };
    });
}

export function requirement(variant: string, name: string, { mean, required, ok }: ScoreReport): string {
  // A miss must never look like the figure that is required.
  const isRoundedPast = !ok && Number(figure(mean)) >= (required ?? 0);
  const shown = figure(isRoundedPast ? Math.floor(mean * 1000 + 1e-9) / 1000 : mean);
  return oneLine(`${name} is ${shown} in ${variant}, and must be at least ${required}.`);
}

/** For each variant in which a model gave no answer. */
export function outagesIn(variants: readonly VariantReport[]): { ok: boolean; text: string }[] {
  return variants.flatMap(({ name, outages }) => {
    if (!outages) return [];
    const text = `A model gave no answer in ${plural(outages.count, "run")} of ${name}, so the scores are too low. Run it again to send only what is missing. ${outages.first}`;
    return { ok: outages.ok, text: oneLine(text) };
  });
}

/** What a reader must know before trusting the figures. */
export function caveats({ variants, earlier }: EvaluationReport): string[] {
  const placeholders = new Set(variants.flatMap((variant) => variant.placeholders));
  const errors = variants.flatMap(({ name: variant, scores }) =>
    Object.entries(scores).flatMap(([name, { errors }]) =>
      errors
        ? `${name} could not be worked out for ${plural(errors.count, "run")} of ${variant}, and scored 0: ${errors.first}`
        : [],
    ),
  );
  return [
    ...errors,
    ...outagesIn(variants).map(({ ok, text }) => ok && text),
    placeholders.size > 0 &&
      `These gave placeholders, since they are neither scripted nor "live": ${[...placeholders].join(", ")}.`,
    earlier &&
      `It went on from an evaluation that was stopped, which had sent ${plural(earlier.modelCalls, "call")} (${dollars(earlier.cost)}).`,
  ].flatMap((text) => (text ? oneLine(text) : []));
}

export function stopping({ variants, stop }: EvaluationReport): string | undefined {
  const counts = variants
    .filter(({ stopped }) => stopped > 0)
    .map(({ name, stopped }) => `${plural(stopped, "row")} of ${name}`);
  return stop && oneLine(`The limits stopped ${counts.join(" and ")}, which scored 0. ${stop}`);
}

export function verdicts(report: EvaluationReport): { ok: boolean; text: string }[] {
  const stop = stopping(report);
  const required = report.variants.flatMap(({ name: variant, scores }) =>
    Object.entries(scores)
      .filter(([, { required }]) => required !== undefined)
      .map(([name, score]) => ({ ok: score.ok, text: requirement(variant, name, score) })),
  );
  const unmeasured = outagesIn(report.variants).filter(({ ok }) => !ok);
  return [...required, ...unmeasured, ...(stop ? [{ ok: false, text: stop }] : [])];
}
