import { eastAsianWidth } from "get-east-asian-width";
import { type ErrorInfo, GraphError } from "./errors/graph-error.ts";

export interface Diagnostic {
  code: string;
  severity: "error" | "warning";
  /** What is wrong and what to do about it. */
  message: string;
  file: string;
  /** From 1. */
  line: number;
  column: number;
  /** The text of that line, and how many characters from `column` are at fault. */
  sourceLine: string;
  length: number;
  /** In a graph that is written in code, which has no lines: the path of the key, such as `nodes.draft.next`. */
  key?: string;
  /** The other places involved, each with a few words on its part. */
  related?: (Location & { message: string })[];
}

export type Location = Pick<Diagnostic, "file" | "line" | "column" | "sourceLine" | "length" | "key">;

const WIDEST_LINE = 120;
const MOST_QUOTED = 2_000_000;

/** A diagnostic as a compiler prints it: the place, the message, and the source line with a caret. */
export function formatDiagnostic(diagnostic: Diagnostic): string {
  const { severity, code, message, related = [] } = diagnostic;
  const notes = related.map((note) => excerpt(note, `note: ${note.message}`));
  return [excerpt(diagnostic, `${severity} ${code}: ${message}`), ...notes].join("\n");
}

function excerpt({ file, line, column, sourceLine, length, key }: Location, text: string): string {
  if (key !== undefined) return `${file}${key && `, at ${key}`}: ${text}`;
  const heading = `${file}:${line}:${column}: ${text}`;
  if (sourceLine.trim() === "") return heading;
  const from = column > WIDEST_LINE - 20 ? column - WIDEST_LINE / 2 : 0;
  const shown = sourceLine.slice(from, from + WIDEST_LINE).replace(/\p{Cc}/gu, " ");
  const start = column - 1 - from;
  const indent = " ".repeat(stringWidth(shown.slice(0, start)));
  const carets = "^".repeat(Math.max(1, stringWidth(shown.slice(start, start + length))));
  return `${heading}\n  ${line} | ${shown}\n  ${" ".repeat(String(line).length)} | ${indent}${carets}`;
}

function stringWidth(text: string): number {
  let width = 0;
  for (const character of text.replace(/\p{Mn}/gu, ""))
    width += eastAsianWidth(character.codePointAt(0) ?? 0);
  return width;
}

const withdrawn = new WeakSet<Diagnostic>();

/** For a problem that a later pass finds to be none. The functions here pass over it. */
export function withdraw(diagnostic: Diagnostic): void {
  withdrawn.add(diagnostic);
}

export const stands = (diagnostic: Diagnostic): boolean => !withdrawn.has(diagnostic);

export function hasError(diagnostics: readonly Diagnostic[]): boolean {
  return diagnostics.some((each) => each.severity === "error" && stands(each));
}

/** In reading order within each file, and once each: a mistake in `defaults` is found from many nodes. */
export function tidyDiagnostics(found: readonly Diagnostic[]): Diagnostic[] {
  const diagnostics = found.filter(stands);
  const files = new Map([...new Set(diagnostics.map(({ file }) => file))].map((file, at) => [file, at]));
  const rank = ({ file }: Diagnostic): number => files.get(file) as number;
  const unique = new Map(diagnostics.map((d) => [`${d.file}:${d.line}:${d.column}:${d.message}`, d]));
  const sorted = [...unique.values()].sort(
    (a, b) => rank(a) - rank(b) || a.line - b.line || a.column - b.column,
  );
  // A JSON file may be one line, which each of thousands of diagnostics would quote in full.
  let quoted = 0;
  return sorted.map((each) => {
    if (quoted > MOST_QUOTED) return { ...each, sourceLine: "", related: undefined };
    for (const { sourceLine } of [each, ...(each.related ?? [])]) quoted += sourceLine.length;
    return each;
  });
}

export class InvalidGraphError extends GraphError {
  readonly diagnostics: readonly Diagnostic[];

  constructor(diagnostics: readonly Diagnostic[]) {
    super("invalid-graph", diagnostics.map(formatDiagnostic).join("\n\n"));
    this.diagnostics = diagnostics;
  }

  override toJSON(): ErrorInfo & { diagnostics: readonly Diagnostic[] } {
    return { ...super.toJSON(), diagnostics: this.diagnostics };
  }
}
