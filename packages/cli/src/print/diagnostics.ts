import type { Diagnostic } from "@graph/spec";
import { commandLine } from "./command-line.ts";
import { plural } from "./format.ts";

const MOST_WARNINGS = 3;

/** A diagnostic as `--json` gives it. */
export function diagnosticJson({ code, severity, message, file, line, column, related }: Diagnostic): object {
  const others = related?.map(({ sourceLine: _text, length: _length, ...place }) => place);
  return { code, severity, message, file, line, column, ...(others && { related: others }) };
}

/** A graph's warnings as a run shows them: the same ones come every time, so they must not bury its progress. */
export function briefWarnings(warnings: readonly Diagnostic[], source: string): string[] {
  const lines = warnings
    .slice(0, MOST_WARNINGS)
    .map(({ file, line, column, code, message }) => `${file}:${line}:${column}: warning ${code}: ${message}`);
  const others = warnings.length - lines.length;
  if (others > 0)
    lines.push(`And ${plural(others, "more warning")}. See them all: ${commandLine("validate", source)}`);
  return lines;
}
