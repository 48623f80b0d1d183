import { formatDiagnostic } from "@graph/spec";
import { formatFailure } from "./judge.ts";
import { append } from "./observed.ts";
import type { TestReport } from "./runner.ts";

export interface JunitEntry {
  name: string;
  durationMs: number;
  /** Shown with a case that has no problem. */
  output?: string;
  problem?: { tag: "failure" | "error" | "skipped"; message: string; text: string };
}

/** XML 1.0 has no way at all to write these. */
const FORBIDDEN = /[^\t\n\r\u0020-\ud7ff\ue000-\ufffd\u{10000}-\u{10ffff}]/gu;

/** An attribute's tabs and line ends would be read as spaces. */
function escaped(text: string, special = /[<>&"\t\n\r]/g): string {
  return text
    .replace(FORBIDDEN, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`)
    .replace(special, (character) => `&#${character.charCodeAt(0)};`);
}

const seconds = (entries: JunitEntry[]): string =>
  (entries.reduce((sum, { durationMs }) => sum + durationMs, 0) / 1000).toFixed(3);

function totals(entries: JunitEntry[]): string {
  const count = (tag: string): number => entries.filter(({ problem }) => problem?.tag === tag).length;
  return `tests="${entries.length}" failures="${count("failure")}" errors="${count("error")}" skipped="${count("skipped")}" time="${seconds(entries)}"`;
}

/** A report as JUnit XML. Whatever makes the report fail is a failure or an error in it, too little coverage included. */
export function junitReport({ cases, diagnostics, coverage }: TestReport): string {
  const suites = new Map<string, JunitEntry[]>();
  for (const { file, name, durationMs, failures, notes, skipped } of cases) {
    const [first] = failures;
    const text = [...failures.map(formatFailure), ...notes].join("\n\n");
    append(suites, file, {
      name,
      durationMs,
      problem:
        skipped === undefined
          ? first && { tag: "failure", message: first.message, text }
          : { tag: "skipped", message: skipped, text: "" },
    });
  }
  for (const diagnostic of diagnostics.filter(({ severity }) => severity === "error")) {
    const { file, line, column, code, message } = diagnostic;
    const problem = { tag: "error", message, text: formatDiagnostic(diagnostic) } as const;
    append(suites, file, { name: `${code} at ${line}:${column}`, durationMs: 0, problem });
  }
  if (coverage && coverage.percent < coverage.minimum) {
    const message = `The coverage is ${coverage.percent}%, below ${coverage.minimum}%.`;
    append(suites, "coverage", {
      name: "coverage",
      durationMs: 0,
      problem: { tag: "failure", message, text: message },
    });
  }
  return junitXml("graph test", suites);
}

export function junitXml(title: string, suites: ReadonlyMap<string, JunitEntry[]>): string {
  const lines = [...suites].flatMap(([file, entries]) => [
    `  <testsuite name="${escaped(file)}" ${totals(entries)}>`,
    ...entries.map((entry) => {
      const start = `    <testcase classname="${escaped(file)}" name="${escaped(entry.name)}" time="${seconds([entry])}"`;
      if (!entry.problem && entry.output)
        return `${start}>\n      <system-out>${escaped(entry.output, /[<>&\r]/g)}</system-out>\n    </testcase>`;
      if (!entry.problem) return `${start}/>`;
      const { tag, message, text } = entry.problem;
      return `${start}>\n      <${tag} message="${escaped(message)}">${escaped(text, /[<>&\r]/g)}</${tag}>\n    </testcase>`;
    }),
    "  </testsuite>",
  ]);
  const root = `<testsuites name="${title}" ${totals([...suites.values()].flat())}>`;
  return ['<?xml version="1.0" encoding="UTF-8"?>', root, ...lines, "</testsuites>", ""].join("\n");
}
