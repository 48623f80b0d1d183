import { type ErrorInfo, errorInfo, GraphError } from "@graph/spec/errors";
import { CommanderError } from "commander";
import { EXIT, type ExitCode } from "./exit-code.ts";
import { note, noteError, printJson } from "./print/streams.ts";

/** What the caller must change before trying again. The rest are conflicts and faults. */
const CALLERS_MISTAKE =
  /^(invalid-|unknown-|missing-|(un(read|writ)able-file|ambiguous-answer|run-exists|file-exists|not-json|too-large|too-few-rows|cannot-edit|nothing-to-tune|limits-too-low)$)/;

export function usageError(message: string): GraphError {
  return new GraphError("invalid-usage", message);
}

export function hasCode(error: unknown, ...codes: string[]): error is GraphError {
  return GraphError.is(error) && codes.includes(error.code);
}

/** The same error, with what only the command line can add. */
export function advised({ code, message, details }: GraphError, advice: string): GraphError {
  return new GraphError(code, `${message}\n${advice}`, details);
}

export function reportError(thrown: unknown, isJson: boolean): ExitCode {
  const error = describe(thrown);
  if (isJson) printJson({ ok: false, error });
  // Diagnostics have a heading of their own.
  else if (error.code === "invalid-graph") note(error.message);
  else noteError(error);
  if (error.code === "interrupted") return EXIT.interrupted;
  return CALLERS_MISTAKE.test(error.code) ? EXIT.invalid : EXIT.failed;
}

function describe(thrown: unknown): ErrorInfo {
  if (thrown instanceof CommanderError) return usageError(thrown.message.replace(/^error: /, "")).toJSON();
  return GraphError.is(thrown) ? thrown.toJSON() : errorInfo(thrown, "unexpected");
}
