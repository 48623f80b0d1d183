import { dirname } from "node:path";
import type { Format, Json, MockScript } from "@graph/runtime";
import { withScriptFiles } from "@graph/runtime/internal";
import { parseDocument } from "@graph/spec";
import { GraphError } from "@graph/spec/errors";
import { type ParseError, parse, printParseErrorCode, stripComments } from "jsonc-parser";
import { note } from "../print/streams.ts";
import { readTextFile } from "./text-file.ts";

function invalid(path: string, line: number, column: number, problem: string): GraphError {
  return new GraphError("invalid-mock", `${path}:${line}:${column}: ${problem}`);
}

/** YAML would take some broken JSON, as something else. */
function checkJson(text: string, path: string): void {
  const errors: ParseError[] = [];
  parse(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  const [first] = errors;
  if (!first) return;
  const words = printParseErrorCode(first.error).replace(/\B[A-Z]/g, " $&");
  const lines = text.slice(0, first.offset).split(/\r\n?|\n/);
  throw invalid(
    path,
    lines.length,
    (lines.at(-1)?.length ?? 0) + 1,
    `This is not JSON: ${words.toLowerCase()}.`,
  );
}

/** The runtime checks what the script says. */
export async function readMockFile(path: string, format?: Format): Promise<MockScript> {
  const text = await readTextFile(path);
  const ofFormat = format?.parseMock?.(text);
  if (ofFormat) return ofFormat as MockScript;
  const isJson = /\.jsonc?$/i.test(path);
  const { document, diagnostics } = parseDocument(isJson ? stripComments(text, " ") : text, path);
  const first = diagnostics.find(({ severity }) => severity === "error");
  if (isJson && first?.code !== "too-large" && !text.includes("\0")) checkJson(text, path);
  if (first) throw invalid(path, first.line, first.column, first.message);
  if (!document?.value) throw invalid(path, 1, 1, "The script is empty. To script no node, write {}.");
  for (const { line, column, code, message } of diagnostics)
    note(`${path}:${line}:${column}: warning ${code}: ${message}`, "yellow");
  return withScriptFiles(document.value as Json, dirname(path)) as MockScript;
}
