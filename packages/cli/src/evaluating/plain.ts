import type { EvaluationReport } from "@graph/evals/internal";
import { shortPath } from "../print/command-line.ts";
import { indent, number, table } from "../print/format.ts";
import { printable } from "../print/streams.ts";
import { caveats, type RowList, rowLists, scope, scoreTable, spendingTable, verdicts } from "./wording.ts";

export function plainList({ title, rows, more }: RowList): string {
  const lines = rows.flatMap(([heading = "", ...details]) => [
    heading,
    ...details.map((each) => indent(each)),
  ]);
  return `${title}:\n${indent([...lines, ...(more > 0 ? [`and ${number(more)} more`] : [])].join("\n"))}`;
}

export function plainReport(report: EvaluationReport): string {
  const blocks = [
    table(scoreTable(report)).join("\n"),
    table(spendingTable(report)).join("\n"),
    ...report.variants.flatMap(rowLists).map(plainList),
    caveats(report)
      .map((text) => `Note: ${text}`)
      .join("\n"),
    verdicts(report)
      .map(({ ok, text }) => `${ok ? "ok  " : "FAIL"}  ${text}`)
      .join("\n"),
  ];
  // A log of CI is often read on a terminal, and these lines hold what users and models said.
  return printable(
    `${shortPath(report.file)}: ${scope(report)}\n\n${indent(blocks.filter(Boolean).join("\n\n"))}\n`,
  );
}
