import type { ErrorInfo } from "@graph/runtime";

/** For a run that no request waits for, whose failure only the log can tell of. */
export function warnIfFailed(
  id: string,
  { status, error }: { status: string; error?: ErrorInfo },
  warn: (message: string) => void,
): void {
  // The host tells of a run that it has given up.
  if (status === "failed" && error?.code !== "too-many-takeovers")
    warn(`Run "${id}" failed (${error?.code}): ${error?.message}`);
}
