import type { Diagnostic } from "@graph/spec";

// What both targets need to look into a hand-written file, and to add to it.

/** For a hand-written file that lacks a function which the graph needs. */
export function missingExportWarning(file: string, text: string, role: string, name: string): Diagnostic {
  const message = `It lacks the ${role} ${name}. Write it, or have "graph migrate --apply" add a stub.`;
  const [sourceLine = ""] = text.split(/\r?\n/, 1);
  const place = { file, line: 1, column: 1, sourceLine, length: 1 };
  return { code: "missing-export", severity: "warning", message, ...place };
}

export const withLineEndsOf = (source: string, added: string): string =>
  source.includes("\r\n") ? added.replaceAll("\n", "\r\n") : added;

/** The text as part of a regular expression. */
export const escapeRegExp = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");

/**
 * Whether the name is a word of what a pattern captures. The patterns are constants, since making one with Unicode
 * classes takes about a millisecond, and a graph may have a thousand names.
 */
export const isCaptured = (name: string, source: string, patterns: readonly RegExp[]): boolean =>
  patterns.some((pattern) =>
    [...source.matchAll(pattern)].some(([, found = ""]) =>
      found.split(/[^\p{ID_Continue}$]+/u).includes(name),
    ),
  );
