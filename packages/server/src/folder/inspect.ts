import { dirname } from "node:path";
import type { Format, Graph } from "@graph/runtime";
import { checkSource, nodePlatform } from "@graph/runtime/internal";
import { type Diagnostic, parseDocument } from "@graph/spec";
import { version1 } from "@graph/spec/internal";
import { plainText } from "@graph/spec/internal/text";
import { isObject, type Json } from "@graph/spec/json";
import { isGraphModule } from "@graph/spec/plan";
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
  /** The graphs in TypeScript that it is or includes, as far as the check got. */
  modules: Set<string>;
  /** One of those was not loaded, so nobody knows yet whether it is valid. */
  isUnchecked?: boolean;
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
  mayLoad: (path: string) => boolean,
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
  const modules = new Set<string>();
  let isUnchecked = false;
  const admit = (module: string): void => {
    modules.add(folder.relative(module));
    if (mayLoad(folder.relative(module))) return;
    isUnchecked = true;
    throw new Error("This graph is code, which a request may not add.");
  };
  const checked = await checkSource(nodePlatform, text, { file, read, formats, admit });
  const diagnostics = checked.diagnostics.map((each) => ({ ...each, file: folder.relative(each.file) }));
  const { plan, code, settings } = checked;
  const graph = plan && { plan, dir: dirname(file), file, code, settings };
  const detected = isGraphModule(path) ? { format: "typescript" } : detect(text, formats);
  return { path, text, ...detected, diagnostics, graph, references, modules, isUnchecked };
}
