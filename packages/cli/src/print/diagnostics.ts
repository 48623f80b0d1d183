import type { Diagnostic } from "@graph/spec";
import { commandLine } from "./command-line.ts";
import { plural } from "./format.ts";

const MOST_MINOR = 3;

/** A diagnostic as `--json` gives it. */
export function diagnosticJson({ code, severity, message, file, line, column, related }: Diagnostic): object {
  const others = related?.map(({ sourceLine: _text, length: _length, ...place }) => place);
  return { code, severity, message, file, line, column, ...(others && { related: others }) };
}

/** What is unused changes no result, and a function that is missing fails the run that needs it. */
const isMinor = ({ code, message }: Diagnostic): boolean =>
  code.startsWith("unused-") || (code === "missing-file" && message.includes("It must export"));

/** A graph's warnings as a run shows them. They come every time, so only the first few minor ones take a line. */
export function briefWarnings(warnings: readonly Diagnostic[], source: string): string[] {
  const counted = new Set(warnings.filter(isMinor).slice(MOST_MINOR));
  const lines = warnings
    .filter((warning) => !counted.has(warning))
    .map(({ file, line, column, code, message }) => `${file}:${line}:${column}: warning ${code}: ${message}`);
  const others = warnings.length - lines.length;
  if (others > 0)
    lines.push(`And ${plural(others, "more warning")}. See them all: ${commandLine("validate", source)}`);
  return lines;
}
