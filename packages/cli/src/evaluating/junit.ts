import type { EvaluationReport } from "@graph/evals/internal";
import { type JunitEntry, junitXml } from "@graph/runtime/internal/evaluations";
import type { ErrorInfo } from "@graph/spec/errors";
import { shortPath } from "../print/command-line.ts";
import { plainList } from "./plain.ts";
import { caveats, change, interval, outagesIn, requirement, rowLists, stopping } from "./wording.ts";

/** A file that is invalid, or whose evaluation did not end. */
export interface Unfinished {
  file: string;
  error: ErrorInfo;
}

/** A case for each score of each variant, which fails if it misses what is required. */
export function junitReport(reports: readonly EvaluationReport[], unfinished: readonly Unfinished[]): string {
  const suites = new Map<string, JunitEntry[]>();
  for (const report of reports) {
    const { file, variants } = report;
    const entries = variants.flatMap((variant) =>
      Object.entries(variant.scores).map(([name, score]): JunitEntry => {
        const text = [interval(score), change(score), ...caveats(report), ...rowLists(variant).map(plainList)]
          .filter(Boolean)
          .join("\n");
        const message = requirement(variant.name, name, score);
        const outcome = score.ok ? { output: text } : { problem: { tag: "failure", message, text } as const };
        return { name: `${variant.name}: ${name}`, durationMs: 0, ...outcome };
      }),
    );
    for (const { ok, text } of outagesIn(variants))
      if (!ok)
        entries.push({ name: "models", durationMs: 0, problem: { tag: "error", message: text, text } });
    const stop = stopping(report);
    if (stop)
      entries.push({ name: "limits", durationMs: 0, problem: { tag: "error", message: stop, text: stop } });
    suites.set(shortPath(file), entries);
  }
  for (const { file, error } of unfinished) {
    const problem = {
      tag: "error",
      message: error.message.split("\n")[0] ?? "",
      text: error.message,
    } as const;
    suites.set(shortPath(file), [{ name: error.code, durationMs: 0, problem }]);
  }
  return junitXml("graph eval", suites);
}
