import { type CaseResult, type CoverageTarget, formatFailure, type TestReport } from "@graph/runtime/testing";
import { shortPath } from "./command-line.ts";
import { indent, plural } from "./format.ts";
import { print, printable } from "./streams.ts";

/** Prints each case as it ends, under the name of its file. */
export function casePrinter(): (result: CaseResult) => void {
  let heading: string | undefined;
  return ({ file, name, ok, skipped, failures, notes }) => {
    const lines = file === heading ? [] : [shortPath(file)];
    heading = file;
    const verdict = skipped !== undefined ? "skip" : ok ? "ok  " : "FAIL";
    const title = skipped ? `${name} (${skipped})` : name;
    lines.push(`  ${verdict}  ${title.replace(/\s+/g, " ")}`);
    for (const text of [...failures.map(formatFailure), ...notes.map((note) => `Note: ${note}`)])
      lines.push(indent(text, 8));
    // A log of CI is often read on a terminal, and these lines hold what models said.
    print(printable(`${lines.join("\n")}\n`));
  };
}

function describe(target: CoverageTarget): string {
  if (target.kind === "choice") return `choice "${target.choice}" of ${target.node}`;
  if (target.kind === "passed-over") return `passing over ${target.node}`;
  return target.kind === "node" ? `node ${target.node}` : `failure route of ${target.node}`;
}

function coverageLines({ coverage }: TestReport): string[] {
  if (!coverage) return [];
  const { graphs, percent, covered, total, minimum } = coverage;
  const shortfall = percent < minimum ? `, below the minimum of ${minimum}%` : "";
  return [
    "",
    `Coverage: ${percent}% (${covered} of ${total} nodes, choices and failure routes)${shortfall}`,
    ...graphs.flatMap((graph) => [
      `  ${`${graph.percent}%`.padStart(5)}  ${shortPath(graph.file)}`,
      ...graph.missed.map((target) => indent(`not taken: ${describe(target)}`, 9)),
    ]),
  ];
}

export function testSummary(report: TestReport): string {
  const { passed, failed, skipped, diagnostics } = report;
  const errors = diagnostics.filter(({ severity }) => severity === "error").length;
  const counts = [`${passed} passed`];
  if (failed > 0) counts.push(`${failed} failed`);
  if (skipped > 0) counts.push(`${skipped} skipped`);
  if (errors > 0) counts.push(`${plural(errors, "error")} in files whose cases did not run`);
  return printable([...coverageLines(report), "", counts.join(", ")].join("\n"));
}
