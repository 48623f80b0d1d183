import type { Evaluation } from "@graph/evals";
import type { Comparison, Progress, SearchSize, TuneReport } from "@graph/evals/internal";
import { dollars, number, plural, table } from "./format.ts";
import { note, setFooter } from "./streams.ts";

const HEADINGS: Record<Extract<Progress, { step: "stage" }>["stage"], string> = {
  baseline: "Measuring the graph",
  instructions: "Rewriting instructions",
  examples: "Choosing examples",
  models: "Trying models",
  final: "Measuring the best candidate on the rows kept aside",
};

const OUTCOMES: Record<TuneReport["outcome"], string> = {
  gain: "A gain.",
  saving: "A saving.",
  none: "No gain, and no change.",
};

const score = (value: number): string => value.toFixed(2);
const signed = (value: number): string =>
  (value < -0.005 ? "" : "+") + score(Math.abs(value) < 0.005 ? 0 : value);

function sizeText(
  { nodes, rows, runs, rewrites }: SearchSize,
  { maxCost, maxModelCalls }: Evaluation["limits"],
): string {
  const limits = [
    ...(maxCost === undefined ? [] : [dollars(maxCost)]),
    ...(maxModelCalls === undefined ? [] : [plural(maxModelCalls, "model call")]),
  ];
  return [
    `Tuning ${nodes.join(", ")}, with ${rows.learn} rows to learn from, ${rows.compare} to compare on and ${rows.aside} kept aside.`,
    `It takes at most ${plural(runs, "run")} of the graph${rewrites > 0 ? ` and ${plural(rewrites, "rewrite")}` : ""}, ` +
      (limits.length > 0 ? `within ${limits.join(" and ")}.` : 'and the evaluation sets no "limits".'),
  ].join("\n");
}

export function progressPrinter(limits: Evaluation["limits"]): (progress: Progress) => void {
  let runs = 0;
  return (progress) => {
    if (progress.step === "size") note(`${sizeText(progress.size, limits)}\n\n`);
    else if (progress.step === "stage") note(HEADINGS[progress.stage]);
    else if (progress.step === "tried") note(`  ${score(progress.score)}  ${progress.what}`, "dim");
    else if (process.stderr.isTTY) setFooter([`  ${plural(++runs, "run")} so far`]);
  };
}

export function tuneSummary({ outcome, reason, measured, changes }: TuneReport): string {
  const lines = ["", `${OUTCOMES[outcome]} ${reason}`];
  if (measured) {
    const { rows, scores, failed, cost } = measured;
    const row = (name: string, { before, after, gain }: Comparison): string[] => [
      name,
      score(before.mean),
      score(after.mean),
      `${signed(gain.mean)} (${signed(gain.low)} to ${signed(gain.high)})`,
    ];
    const named = Object.entries(scores).map(([name, each]) => row(name, each));
    const perThousand = (usd: number | null): string => dollars(usd === null ? null : usd * 1000);
    lines.push(
      "",
      ...table([
        [`ON ${number(rows)} ROWS KEPT ASIDE`, "NOW", "TUNED", "GAIN (95% INTERVAL)"],
        ...named,
        ...(named.length > 1 ? [row("all scores", measured)] : []),
        ...(failed.before + failed.after > 0
          ? [["failed runs", number(failed.before), number(failed.after)]]
          : []),
        ["cost of 1,000 runs", perThousand(cost.before), perThousand(cost.after)],
      ]),
    );
  }
  const described = changes.map(({ node, key, value, maxExamples }) => {
    if (typeof value !== "string")
      return `${node}: ${plural(value.length, "example")}${maxExamples ? `, of which each prompt gets the nearest ${maxExamples}` : ""}`;
    return `${node}: ${key === "model" ? `the model ${value}` : `a new ${key === "system" ? "system " : ""}prompt`}`;
  });
  return `${[...lines, ...(described.length > 0 ? ["", ...described] : [])].join("\n")}\n\n`;
}

export function closingWords(
  { notes, files, cost, modelCalls, cachedCalls }: TuneReport,
  isWritten: boolean,
): string {
  const cached = cachedCalls > 0 ? `, and ${number(cachedCalls)} more from the cache` : "";
  const next = isWritten
    ? `Wrote ${files.join(", ")}.`
    : "To apply it, run this again with --write. The replies are cached.";
  return [
    ...(files.length > 0 ? [""] : []),
    ...notes,
    `Spent: ${plural(modelCalls, "model call")} (${dollars(cost)})${cached}.`,
    ...(files.length > 0 ? [next] : []),
  ].join("\n");
}
