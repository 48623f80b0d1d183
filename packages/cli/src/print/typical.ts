import type { Figures, Forecast, LeftOut, Spread, Typical } from "@graph/evals/internal/forecast";
import type { Plan } from "@graph/spec";
import { dollars, number, plural, table, time } from "./format.ts";

const MOST_NODES = 5;
const REASONS: Record<keyof LeftOut, string> = {
  failed: "that failed",
  cancelled: "cancelled",
  otherModel: "with another model",
  earlierVersion: "of earlier versions",
};

function heading({ runs, evaluated, current, model }: Typical): string {
  const source = [
    plural(runs, "run"),
    !current && "of earlier versions of this file",
    model !== undefined && `with ${model}`,
    evaluated > 0 && `(${evaluated === runs ? "all" : number(evaluated)} from evaluations)`,
  ];
  return `${current ? "Typically" : "Before it was edited"}, in ${source.filter(Boolean).join(" ")}:`;
}

function figuresTable(typical: Typical, isVerbose: boolean): string[] {
  const pair = <T>({ median, p95 }: Spread<T>, show: (amount: T) => string): string =>
    typical.runs === 1 || median === null ? show(median) : `${show(median)} / ${show(p95)}`;
  const row = (name: string, { cost, modelCalls, timeMs }: Figures): string[] => [
    name,
    pair(cost, dollars),
    pair(modelCalls, number),
    pair(timeMs, time),
  ];
  const all = Object.entries(typical.byNode);
  const notable = all.filter(([, { modelCalls, timeMs }]) => modelCalls.p95 > 0 || timeMs.p95 >= 100);
  const shown = isVerbose ? all : notable.slice(0, MOST_NODES);
  const legend = typical.runs === 1 ? "" : `median / ${typical.few ? "highest" : "95th percentile"}`;
  const lines = table([
    [legend, "cost", "model calls", "time"],
    row("the run", typical),
    ...shown.map(([node, figures]) => row(`  ${node}`, figures)),
  ]);
  if (notable.length > shown.length)
    lines.push(`  and ${plural(all.length - shown.length, "more node")}, which --verbose lists`);
  return lines.map((line) => `  ${line}`);
}

function advice({ few, current, suggestedMaxCost }: Typical, { limits, format }: Plan): string[] {
  if (!current) return ["The file as it is has no run that counts, and may cost more or less."];
  const lines = few ? ["That is too few runs for a 95th percentile, so the next may take much more."] : [];
  if (suggestedMaxCost === null) return lines;
  // An imported file would refuse the key, so a program or a request must give it.
  const key = format ? "max_cost for a run's limits:" : "limits.max_cost:";
  const present = limits.maxCost === undefined ? "" : ` It is ${limits.maxCost} now.`;
  return [...lines, `Suggested ${key} ${suggestedMaxCost} (with room for what a call reserves).${present}`];
}

/** What the graph's runs have taken. Empty if it has had none. */
export function typicalLines({ typical, leftOut }: Forecast, plan: Plan, isVerbose = false): string[] {
  const reasons = Object.entries(REASONS).flatMap(([reason, words]) => {
    const count = leftOut[reason as keyof LeftOut];
    return count > 0 ? `${plural(count, "run")} ${words}` : [];
  });
  const uncounted = reasons.length > 0 ? [`Not counted: ${reasons.join(", ")}.`] : [];
  if (!typical) return uncounted.map((line) => `No forecast yet. ${line}`);
  return [heading(typical), ...figuresTable(typical, isVerbose), ...uncounted, ...advice(typical, plan)];
}
