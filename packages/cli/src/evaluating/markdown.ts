import type { EvaluationReport } from "@graph/evals/internal";
import { markdownText } from "@graph/spec/internal";
import { shortPath } from "../print/command-line.ts";
import { number } from "../print/format.ts";
import { caveats, type RowList, rowLists, scope, scoreTable, spendingTable, verdicts } from "./wording.ts";

/** Our own figures need no escapes, and are easier to read without. */
const text = (cell: string): string =>
  /^[-+$]?\d[\w.,+() -]*$/.test(cell) && !/_|www/i.test(cell) ? cell : markdownText(cell);

function table([heading = [], ...rows]: string[][]): string {
  const lines = [heading.map(text), heading.map(() => "---"), ...rows.map((row) => row.map(text))];
  return lines.map((cells) => `| ${cells.join(" | ")} |`).join("\n");
}

function list({ title, rows, more }: RowList): string {
  const items = rows.flatMap((texts) =>
    texts.map((each, at) => `${at === 0 ? "" : "  "}- ${markdownText(each)}`),
  );
  if (more > 0) items.push(`- and ${number(more)} more`);
  return `### ${markdownText(title)}\n\n${items.join("\n")}`;
}

export function markdownReport(report: EvaluationReport): string {
  const blocks = [
    `## ${markdownText(shortPath(report.file))}`,
    `${scope(report)}.`,
    verdicts(report)
      .map(({ ok, text }) => `- ${ok ? "Met" : "**Missed**"}: ${markdownText(text)}`)
      .join("\n"),
    table(scoreTable(report)),
    table(spendingTable(report)),
    ...caveats(report).map(markdownText),
    ...report.variants.flatMap(rowLists).map(list),
  ];
  return `${blocks.filter(Boolean).join("\n\n")}\n`;
}
