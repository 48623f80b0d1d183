import { dirname } from "node:path";
import type { Format, Graph } from "@graph/runtime";
import { check, type Diagnostic, parseDocument } from "@graph/spec";
import { version1 } from "@graph/spec/internal";
import { plainText } from "@graph/spec/internal/text";
import { isObject, type Json } from "@graph/spec/json";
import type { Folder } from "./folder.ts";

/** What the validator makes of a text at a path. */
export interface Inspection {
  path: string;
  text: string;
  /** Why the file has no text, such as that it is not UTF-8. */
  unreadable?: string;
  /** Undefined if no format claims it. */
  format?: string;
  value?: Json;
  diagnostics: Diagnostic[];
  /** Absent if it is invalid. */
  graph?: Graph;
  /** Each file that the validator asked for. Null: it got none. */
  references: Map<string, string | null>;
}

export type ReadFile = (path: string) => string | undefined;

export function detect(text: string, formats: readonly Format[]): Pick<Inspection, "format" | "value"> {
  const { document, misread } = parseDocument(text, "graph");
  const parsed = document ?? misread;
  if (!parsed) return {};
  const imported = formats.find((format) => format.detect(parsed))?.name;
  const isOurs = version1.detect(parsed) && isObject(parsed.value) && typeof parsed.value.graph === "number";
  return { format: imported ?? (isOurs ? "v1" : undefined), value: parsed.value };
}

export async function inspect(
  { folder, formats }: { folder: Folder; formats: readonly Format[] },
  path: string,
  text: string,
  readFile: ReadFile,
): Promise<Inspection> {
  const references: Inspection["references"] = new Map();
  const read = (file: string): string | undefined => {
    const wanted = folder.relative(file);
    if (wanted === path) return plainText(text);
    references.set(wanted, null);
    const found = readFile(wanted);
    references.set(wanted, found ?? null);
    return found && plainText(found);
  };
  const file = folder.absolute(path);
  const checked = await check(text, { file, read, formats });
  const diagnostics = checked.diagnostics.map((each) => ({ ...each, file: folder.relative(each.file) }));
  const graph = checked.plan && { plan: checked.plan, dir: dirname(file), file };
  return { path, text, ...detect(text, formats), diagnostics, graph, references };
}
