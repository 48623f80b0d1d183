import type { Diagnostic } from "@graph/spec";

/** A diagnostic as `--json` gives it. */
export function diagnosticJson({ code, severity, message, file, line, column, related }: Diagnostic): object {
  const others = related?.map(({ sourceLine: _text, length: _length, ...place }) => place);
  return { code, severity, message, file, line, column, ...(others && { related: others }) };
}
