import type { Diagnostic } from "@graph/spec";

/** A diagnostic as `--json` gives it. */
export function diagnosticJson({ code, severity, message, file, line, column }: Diagnostic): object {
  return { code, severity, message, file, line, column };
}
